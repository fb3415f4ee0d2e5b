package format

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

var fileMeta = tuple.Schema{{Name: "path", Type: tuple.String}, {Name: "offset", Type: tuple.Int}}

var spoutOptions = slices.Concat(InputOptions, EnvelopeOptions)

func define(options []config.Field, yaml string) (config.Value, *config.Document) {
	doc := config.Parse("topology.yaml", []byte(yaml), config.Options{})
	return doc.Root().As(config.Object(options...)), doc
}

func mustInput(t testing.TB, yaml string) *Input {
	t.Helper()
	def, doc := define(spoutOptions, "{"+yaml+"}")
	in := NewInput(def, "", fileMeta)
	if in == nil || doc.HasErrors() {
		t.Fatalf("%s: %v", yaml, doc.Diagnostics())
	}
	return in
}

// result collects rows as JSON arrays, and bad records as their messages.
type result struct {
	rows, bad []string
	err       error
}

func (r *result) Emit(c *tuple.Chunk) error {
	needed := tuple.Chunk{}
	for _, column := range c.Columns {
		if column != nil {
			needed.Columns = append(needed.Columns, column)
		}
	}
	for i := range c.Len {
		r.rows = append(r.rows, string(needed.FormatArray(nil, i)))
	}
	return nil
}

func (r *result) Reject(bad *plugins.BadRecord) error {
	r.bad = append(r.bad, bad.Error())
	return nil
}

func (r *result) messages() string {
	if r.err != nil {
		return strings.Join(append(r.bad, "stop: "+r.err.Error()), "\n")
	}
	return strings.Join(r.bad, "\n")
}

func drain(reader *Reader, out plugins.Collector) error {
	defer reader.Close()
	for {
		piece, err := reader.Next(plugins.Limit{Bytes: 16 << 20}, true)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		err = piece.Decode(out)
		if piece.Release(); err != nil {
			return err
		}
	}
}

func readAll(in *Input, text string, needed ...bool) *result {
	out := &result{}
	origin := Origin{Name: "f", Needed: needed, Stored: true}
	out.err = drain(in.NewReader(in.Transcode(strings.NewReader(text)), Cursor{}, origin), out)
	return out
}
