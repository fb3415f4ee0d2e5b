package state

import (
	"bytes"
	"testing"

	"tridentctl/plugins/tuple"
)

func TestAKeysEqualResultsShareTheirMemory(t *testing.T) {
	const rounds, size = 1000, 10_000
	text := func(round int, key uint32) []byte {
		return bytes.Repeat([]byte{'a' + byte(round/250*2) + byte(key)}, size)
	}
	column, keys := tuple.NewVector(tuple.String), []uint32{0, 1}
	var r repeats
	for round := range rounds {
		for _, key := range keys {
			column.AppendText(text(round, key))
		}
		r.share(column, round*len(keys), keys)
	}
	for row := range column.Len() {
		if !bytes.Equal(column.Text(row), text(row/2, uint32(row%2))) {
			t.Fatalf("row %d has changed", row)
		}
	}
	if len(column.Bytes) > 50*size {
		t.Errorf("8 different results take the room of %d", len(column.Bytes)/size)
	}
}
