package replication

import (
	"bytes"
	"errors"
	"slices"

	"github.com/jackc/pglogrepl"

	"tridentctl/plugins"
)

// decoder turns pgoutput's messages into the changes of the wanted tables.
type decoder struct {
	tables        []Table
	layouts       map[uint32][]layout // by relation; a partition may serve its parent and itself
	inTransaction bool
	pending       *transaction
	change        Change
}

// layout says where a table's columns are in the tuples of one relation.
type layout struct {
	table        int
	columns, key []int
	// usable is set if no column is missing, and the key is a part of the replica identity.
	usable bool
}

func newDecoder(tables []Table) *decoder {
	return &decoder{tables: tables, layouts: map[uint32][]layout{}, pending: newTransaction(len(tables))}
}

// finish returns the changes since it was last called, or nil if there are none.
func (d *decoder) finish() *transaction {
	t := d.pending
	if t.rows == 0 {
		return nil
	}
	d.pending = newTransaction(len(d.tables))
	return t
}

// decode takes one message. For a commit it returns the transaction's end, and otherwise 0.
func (d *decoder) decode(data []byte) (LSN, error) {
	if len(data) == 0 {
		return 0, errors.New("the server sent an empty replication message")
	}
	message, err := pglogrepl.Parse(data)
	switch m := message.(type) {
	case *pglogrepl.BeginMessage:
		d.inTransaction, d.pending.commit = true, m.FinalLSN
	case *pglogrepl.CommitMessage:
		d.inTransaction = false
		return m.TransactionEndLSN, nil
	case *pglogrepl.RelationMessage:
		d.learn(m)
	case *pglogrepl.InsertMessage:
		err = d.addRow(m.RelationID, nil, m.Tuple)
	case *pglogrepl.UpdateMessage:
		err = d.addRow(m.RelationID, m.OldTuple, m.NewTuple)
	case *pglogrepl.DeleteMessage:
		err = d.addRow(m.RelationID, m.OldTuple, nil)
	case *pglogrepl.TruncateMessage:
		err = d.truncate(m.RelationIDs)
	}
	return 0, err
}

func (d *decoder) learn(relation *pglogrepl.RelationMessage) {
	const inReplicaIdentity = 1
	find := func(names []string, flags uint8) (places []int) {
		for _, name := range names {
			places = append(places, slices.IndexFunc(relation.Columns, func(c *pglogrepl.RelationMessageColumn) bool {
				return c.Name == name && c.Flags&flags == flags
			}))
		}
		return places
	}
	var layouts []layout
	for i, table := range d.tables {
		if slices.Contains(table.Relations, relation.RelationID) {
			columns, key := find(table.Columns, 0), find(table.Key, inReplicaIdentity)
			layouts = append(layouts, layout{i, columns, key, !slices.Contains(columns, -1) && !slices.Contains(key, -1)})
		}
	}
	d.layouts[relation.RelationID] = layouts
}

// isNew reports whether a table's rows do not yet reflect the transaction under way.
func (d *decoder) isNew(table int) bool { return d.pending.commit >= d.tables[table].Since }

// addRow takes an insert, an update or a delete. An update has a row from before
// only if the key changed or is stored out of line, or the replica identity is FULL.
func (d *decoder) addRow(relation uint32, before, after *pglogrepl.TupleData) error {
	for _, l := range d.layouts[relation] {
		if !d.isNew(l.table) {
			continue
		}
		if !l.usable {
			return &ReloadError{l.table, "its columns or its replica identity have changed"}
		}
		c := &d.change
		c.reset(plugins.Upsert)
		if after == nil {
			c.Kind, c.Key = plugins.Delete, l.appendKey(c.Key, before, before)
		} else {
			l.setRow(c, before, after)
		}
		if err := d.pending.add(l.table, c); err != nil {
			return err
		}
	}
	return nil
}

func (l layout) setRow(c *Change, before, after *pglogrepl.TupleData) {
	c.Key = l.appendKey(c.Key, before, after)
	if before != nil {
		if old := l.appendKey([]byte{}, before, before); !bytes.Equal(old, c.Key) {
			c.OldKey = old
		}
	}
	for i, place := range l.columns {
		value := valueAt(place, before, after)
		if value.DataType == pglogrepl.TupleDataTypeToast {
			c.Unchanged = append(c.Unchanged, i)
		}
		c.Values = append(c.Values, value.Data)
	}
}

func (l layout) appendKey(dst []byte, before, row *pglogrepl.TupleData) []byte {
	for i, place := range l.key {
		dst = AppendKeyPart(dst, i, valueAt(place, before, row).Data)
	}
	return dst
}

// valueAt returns a row's value. One that an update left unchanged comes from the
// row before, if the server sent it there.
func valueAt(place int, before, row *pglogrepl.TupleData) *pglogrepl.TupleDataColumn {
	value := row.Columns[place]
	if value.DataType == pglogrepl.TupleDataTypeToast && before != nil && before.Columns[place].DataType == pglogrepl.TupleDataTypeText {
		return before.Columns[place]
	}
	return value
}

func (d *decoder) truncate(relations []uint32) error {
	for i, table := range d.tables {
		emptied := 0
		for _, id := range table.Relations {
			if slices.Contains(relations, id) {
				emptied++
			}
		}
		if emptied == 0 || !d.isNew(i) {
			continue
		}
		if emptied < len(table.Relations) {
			return &ReloadError{i, "some of its partitions were truncated"}
		}
		d.change.reset(plugins.Truncate)
		if err := d.pending.add(i, &d.change); err != nil {
			return err
		}
	}
	return nil
}
