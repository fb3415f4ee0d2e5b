// Package plugintest helps to test a plugin without a topology or an engine.
package plugintest

import (
	"fmt"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
)

// Configure checks a definition, written in YAML without its `type`, against a
// plugin's options and configures the plugin. It returns what was reported, each
// as "line:column: message".
func Configure[P any](options []config.Field, configure func(config.Value) P, yaml string) (P, []string) {
	doc := config.Parse("topology.yaml", []byte(yaml), config.Options{})
	plugin := configure(doc.Root().As(config.Object(options...)))
	var reports []string
	for _, d := range doc.Diagnostics() {
		reports = append(reports, fmt.Sprintf("%d:%d: %s", d.Line, d.Column, d.Message))
	}
	return plugin, reports
}

// Spout configures a spout, and fails the test if anything is reported.
func Spout(t testing.TB, spout plugins.SpoutType, yaml string) plugins.Spout {
	t.Helper()
	return mustConfigure(t, spout.Options, spout.Configure, yaml)
}

// Sink configures a sink, and fails the test if anything is reported.
func Sink(t testing.TB, sink plugins.SinkType, yaml string) plugins.Sink {
	t.Helper()
	return mustConfigure(t, sink.Options, sink.Configure, yaml)
}

func mustConfigure[P any](t testing.TB, options []config.Field, configure func(config.Value) P, yaml string) P {
	t.Helper()
	plugin, reports := Configure(options, configure, yaml)
	if len(reports) > 0 {
		t.Fatalf("configuring %q: %q", yaml, reports)
	}
	return plugin
}

// Refuses checks that a spout reports one mistake for each definition, starting
// with the text that the definition maps to.
func Refuses(t testing.TB, spout plugins.SpoutType, reportsByYAML map[string]string) {
	t.Helper()
	for yaml, want := range reportsByYAML {
		if _, got := Configure(spout.Options, spout.Configure, yaml); len(got) != 1 || !strings.HasPrefix(got[0], want) {
			t.Errorf("%s\n got %q\nwant %q", yaml, got, want)
		}
	}
}
