package redis

import (
	"strings"
	"testing"

	"tridentctl/plugins/plugintest"
	"tridentctl/plugins/tuple"
)

func TestMistakesInADefinition(t *testing.T) {
	for yaml, want := range map[string]string{
		`{url: "localhost:6379", key: id}`:                   "must start with redis://",
		`{url: "redis://:1#hunter2@h", key: id}`:             "ambiguous",
		`{url: "redis://:my hunter2@h", key: id}`:            "malformed",
		`{url: "redis://:hunter2@h/zero", key: id}`:          "invalid database number",
		`{url: "redis://:hunter2@h?timeout=never", key: id}`: "unexpected option",
		`{url: "redis://h"}`:                                 `needs the key "key"`,
	} {
		_, got := plugintest.Configure(sinkType.Options, sinkType.Configure, yaml)
		if len(got) != 1 || !strings.Contains(got[0], want) || strings.Contains(got[0], "hunter2") {
			t.Errorf("%s\n got %q\nwant %q", yaml, got, want)
		}
	}
}

func TestAHashIsNamedByThePrefixAndTheKey(t *testing.T) {
	key := tuple.NewChunk(tuple.Schema{{Type: tuple.String}, {Type: tuple.Int}, {Type: tuple.Time}}).Columns
	key[0].AppendText([]byte("a b"))
	key[1].AppendInt(-7)
	key[2].AppendInt(1e9)
	if got := (server{prefix: "user_"}).hashName(nil, key, 0); string(got) != "user_a b:-7:1970-01-01T00:00:01Z" {
		t.Errorf("got %s", got)
	}
}
