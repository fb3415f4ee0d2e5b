package kafka

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/plugintest"
	"tridentctl/plugins/tuple"
)

const cluster = "brokers: broker.invalid:9092\ntopics: [orders]\n"

func TestKindPicksTheExecutor(t *testing.T) {
	_, err := plugintest.Spout(t, Spout, cluster).(plugins.OpaqueSpout).OpenOpaque(t.Context(), plugins.SpoutEnv{})
	if !errors.Is(err, errCannotRun) {
		t.Errorf("opaque: got %v", err)
	}
	partitioned := plugintest.Spout(t, Spout, cluster+"kind: partitioned")
	if _, isOpaque := partitioned.(plugins.OpaqueSpout); isOpaque {
		t.Error("a partitioned spout is opaque too")
	}
	if _, err = partitioned.(plugins.PartitionedSpout).OpenPartitions(t.Context(), plugins.SpoutEnv{}); !errors.Is(err, errCannotRun) {
		t.Errorf("partitioned: got %v", err)
	}
}

func TestMetaFieldsHaveTheirTypes(t *testing.T) {
	got := plugintest.Spout(t, Spout, cluster+"tls: true\nfields: {v: int, at: {meta: time}, k: {meta: key}}").Schema()
	want := tuple.Schema{{Name: "v", Type: tuple.Int}, {Name: "at", Type: tuple.Time}, {Name: "k", Type: tuple.String}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMistakes(t *testing.T) {
	plugintest.Refuses(t, Spout, map[string]string{
		"brokers: []\ntopics: orders":         "1:1: `brokers` needs at least one item",
		cluster + "tls: {cert: me.pem}":       "3:1: `tls` needs both",
		cluster + "sasl: {username: me}":      `3:1: "sasl" needs the key "password"`,
		cluster + "fields: {p: {meta: path}}": `3:20: unknown meta field "path"`,
	})
}

func TestNoDiagnosticShowsThePassword(t *testing.T) {
	doc := config.Parse("topology.yaml", []byte(cluster+"sasl: {mechanism: nope, username: me, password: hunter2}"), config.Options{})
	Spout.Configure(doc.Root().As(config.Object(Spout.Options...)))
	if got := doc.Diagnostics(); len(got) != 1 || strings.Contains(got[0].String(), "hunter2") {
		t.Errorf("got %v", got)
	}
}
