package unittest

import (
	"fmt"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

var changesShape = config.Object(
	config.Field{Name: "truncate", Shape: config.Bool, Doc: "Whether to remove every row first."},
	config.Field{Name: "delete", Shape: rowsShape, Doc: "The keys of the rows to remove."},
	config.Field{Name: "upsert", Shape: rowsShape, Doc: "The rows to insert or update, after those are removed."},
)

// tableKeys returns the positions of the key's fields for each spout that reads a table's
// changes. Those that a server would supply come from the test file's `keys`.
func (f *File) tableKeys(plan *topology.Plan) map[*topology.Spout][]int {
	tables := map[string]*topology.Spout{}
	for _, spout := range plan.Spouts {
		if spout.Updating() {
			tables[spout.Name] = spout
		}
	}
	for _, e := range f.root.Get("keys").Entries() {
		find(e.Key, "spout of changes", tables)
	}
	keys := map[*topology.Spout][]int{}
	for name, spout := range tables {
		standIn := spout.Plugin.(*spoutStandIn)
		names := f.root.Get("keys").Get(name)
		if !names.IsSet() {
			names = standIn.key
		}
		for _, field := range names.Items() {
			keys[spout] = append(keys[spout], standIn.schema.Index(field.Text()))
		}
		if slices.Contains(keys[spout], -1) {
			delete(keys, spout)
		}
	}
	return keys
}

// readChanges reads one batch of a table's changes: a changesShape, or a list of rows to upsert.
func readChanges(entry config.Entry, spout *spoutStandIn, key []int) plugins.Piece {
	if len(key) == 0 {
		entry.Key.Report(config.Diagnostic{
			Rule: "required", Message: fmt.Sprintf("the test needs to know which fields of spout %q are its table's key", entry.Key.Text()),
			Hint: fmt.Sprintf("at the top of this file, add keys: {%s: [FIELD]}; the fields are: %s", entry.Key.Text(), config.Listing(spout.schema.Names())),
		})
		return nil
	}
	piece := changesPiece{&plugins.Changes{Rows: tuple.NewChunk(spout.schema), Keys: tuple.NewVector(tuple.String)}}
	upserts := entry.Value
	if entry.Value.IsMap() {
		if entry.Value.Get("truncate").Bool() {
			piece.addRemoval(plugins.Truncate, nil)
		}
		deleted := readInput(entry.Value.Get("delete"), spout.schema.Pick(key), spout.fields)
		for row := range deleted.Len {
			piece.addRemoval(plugins.Delete, keyOf(deleted.Columns, row))
		}
		upserts = entry.Value.Get("upsert")
	}
	rows := readInput(upserts, spout.schema, spout.fields)
	var keyColumns []*tuple.Vector
	for _, field := range key {
		keyColumns = append(keyColumns, rows.Columns[field])
	}
	piece.Rows.AppendRows(rows, tuple.Sequence(rows.Len))
	for row := range rows.Len {
		piece.Kinds = append(piece.Kinds, plugins.Upsert)
		piece.Keys.AppendText(keyOf(keyColumns, row))
	}
	if piece.Rows.Len == 0 {
		return nil
	}
	return piece
}

func keyOf(columns []*tuple.Vector, row int) (key []byte) {
	for _, column := range columns {
		key = column.EncodeKey(key, row)
	}
	return key
}

// changesPiece is a piece of changes that are already decoded.
type changesPiece struct{ *plugins.Changes }

func (p changesPiece) addRemoval(kind plugins.ChangeKind, key []byte) {
	p.Rows.AppendNilRow()
	p.Keys.AppendText(key)
	p.Kinds = append(p.Kinds, kind)
}

func (p changesPiece) Size() int { return p.Keys.Size() }
func (p changesPiece) Release()  {}

func (p changesPiece) Decode(out plugins.Collector) error {
	return out.(plugins.ChangeCollector).EmitChanges(p.Changes)
}
