package state

import (
	"bytes"
	"slices"

	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// mostDictionaryBytes bounds a dictionaryIDs, which takes nine times as much.
const mostDictionaryBytes = 64 << 10

// dictionaryIDs spares the hashing of text keys that point into a dictionary, as those from Parquet or
// from a lookup often do. It remembers the id of each span, for as long as chunks bring the same bytes.
type dictionaryIDs struct {
	size, rows int // of the last chunk's bytes, and the rows in a run of chunks with that size

	text    []byte    // a copy of the dictionary; empty if nothing is remembered
	byStart []knownID // by a span's start
	unknown []uint32
	found   []uint32
	view    tuple.Vector
}

type knownID struct{ endPlusOne, id uint32 }

func (d *dictionaryIDs) reset() { d.size, d.rows, d.text = 0, 0, d.text[:0] }

func (d *dictionaryIDs) memoryBytes() int { return cap(d.text) + 8*cap(d.byStart) }

// suits reports whether a key's bytes seem to be a dictionary: more rows have pointed into them than could without repeating.
func (d *dictionaryIDs) suits(key []*tuple.Vector, n int) bool {
	if len(key) != 1 || len(key[0].Bytes) == 0 || len(key[0].Bytes) > mostDictionaryBytes || len(key[0].Nils) > 0 {
		return false
	}
	text := key[0].Bytes
	if len(text) != d.size || len(d.text) > 0 && !bytes.Equal(text, d.text) {
		d.reset()
	}
	if d.size, d.rows = len(text), d.rows+n; len(d.text) == 0 && d.rows > max(len(text)/2, n) {
		d.text, d.byStart = append(d.text, text...), slices.Grow(d.byStart[:0], len(text)+1)[:len(text)+1]
		clear(d.byStart)
	}
	return len(d.text) > 0
}

// recall sets the ids of the spans that are known, and reports whether all are.
func (d *dictionaryIDs) recall(spans []tuple.Span, ids []uint32) bool {
	var differs uint32
	byStart := d.byStart
	for row, span := range spans[:len(ids)] {
		known := byStart[span.Start]
		ids[row], differs = known.id, differs|(known.endPlusOne^(span.End+1))
	}
	return differs == 0
}

// intern is Table.Intern for a column that suits. The table must be the same since the last reset.
func (d *dictionaryIDs) intern(table *hashtable.Table, probe *hashtable.Keys, column *tuple.Vector, ids []uint32) {
	if d.recall(column.Spans, ids) {
		return
	}
	unknown, byStart := d.unknown[:0], d.byStart
	for row, span := range column.Spans[:len(ids)] {
		if byStart[span.Start].endPlusOne != span.End+1 {
			unknown = append(unknown, uint32(row))
		}
	}
	d.unknown = unknown
	d.view.Type, d.found = column.Type, Resized(d.found, len(unknown))
	d.view.View(column, unknown)
	probe.Append([]*tuple.Vector{&d.view}, len(unknown))
	table.Intern(probe, tuple.Sequence(len(unknown)), d.found)
	for i, span := range d.view.Spans {
		ids[unknown[i]], byStart[span.Start] = d.found[i], knownID{span.End + 1, d.found[i]}
	}
	d.view.Reset()
}
