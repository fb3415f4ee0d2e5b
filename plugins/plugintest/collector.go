package plugintest

import (
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// Collector keeps what it is given. Every column must be there.
type Collector struct {
	Rows []string // each as a JSON array
	Bad  []*plugins.BadRecord
}

// Emit implements plugins.Collector.
func (c *Collector) Emit(chunk *tuple.Chunk) error {
	for i := range chunk.Len {
		c.Rows = append(c.Rows, string(chunk.FormatArray(nil, i)))
	}
	return nil
}

// Reject implements plugins.Collector.
func (c *Collector) Reject(bad *plugins.BadRecord) error {
	c.Bad = append(c.Bad, bad)
	return nil
}

// Collect decodes pieces in order and releases them.
func Collect(t testing.TB, pieces []plugins.Piece) *Collector {
	t.Helper()
	c := new(Collector)
	for _, piece := range pieces {
		if err := piece.Decode(c); err != nil {
			t.Fatalf("decoding a piece: %v", err)
		}
		piece.Release()
	}
	return c
}

// Rows is Collect for pieces that must hold no bad record.
func Rows(t testing.TB, pieces []plugins.Piece) []string {
	t.Helper()
	c := Collect(t, pieces)
	for _, bad := range c.Bad {
		t.Errorf("bad record: %v", bad)
	}
	return c.Rows
}
