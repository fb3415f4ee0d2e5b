package record

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"tridentctl/plugins"
	"tridentctl/plugins/format/debezium"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/internal/jsontext"
	"tridentctl/plugins/tuple"
)

// The columns of a change event that follow its fields.
const (
	opColumn = iota
	positionColumn
	firstBeforeColumn // there is one for each field of the key
)

var (
	errUnchanged = errors.New("the value is Debezium's placeholder")
	errNoChanges = errors.New("the records are changes to a table, which this connector cannot take")
)

func (l *Layout) addEventColumns() {
	l.Root.add([]string{"op"}, len(l.fields)+opColumn)
	l.Root.add([]string{"source", "lsn"}, len(l.fields)+positionColumn)
	l.columns = append(l.columns, field.Strings("op", "source.lsn")...)
	for _, i := range l.key {
		l.Root.add(append([]string{"before"}, jsontext.SplitPath(l.fields[i].From)...), len(l.columns))
		l.columns = append(l.columns, l.fields[i])
	}
}

// events is what the rows of Debezium's events have beside their values.
type events struct {
	plugins.Changes
	key, oldKey, text []byte
}

func newEvents() *events {
	return &events{Changes: plugins.Changes{Keys: tuple.NewVector(tuple.String)}}
}

func (e *events) isPlaceholder(v *Value) bool {
	if len(v.Bytes) < len(debezium.Placeholder) || len(v.Bytes) > debezium.LongestPlaceholder {
		return false
	}
	e.text, _ = v.AppendJSON(e.text[:0]) // a value with a flaw is no placeholder
	return debezium.IsPlaceholder(e.text) || debezium.IsPlaceholder(tuple.QuoteJSON(nil, e.text))
}

// endEvent is End for a change event.
func (r *Rows) endEvent(record int, show func() string) error {
	row, op := len(r.records), r.columns[len(r.fields)+opColumn].vector
	if op.IsNil(row) {
		return r.Reject(record, debezium.ErrNoOp, show())
	}
	kind, isChange, err := debezium.Kind(string(op.Text(row)))
	if isChange {
		err = r.readKeys(kind)
	}
	switch {
	case err != nil:
		return r.Reject(record, err, show())
	case !isChange:
		r.forgetCauses()
		return r.flush()
	}
	cause := r.addChange(kind, string(op.Text(row)) == "c")
	r.forgetCauses()
	if err := r.keep(record); err != nil || cause == nil {
		return err
	}
	return r.Reject(record, cause, show())
}

// readKeys finds the event's key, and the old one if `before` has another.
func (r *Rows) readKeys(kind plugins.ChangeKind) (err error) {
	e := r.events
	e.key, e.oldKey = e.key[:0], e.oldKey[:0]
	switch kind {
	case plugins.Truncate:
	case plugins.Delete:
		e.key, err = r.appendKey(e.key, "before")
	default:
		e.key, err = r.appendKey(e.key, "after")
		// A `before` need not hold the key, so one that cannot be read there is no mistake.
		if r.columns[len(r.fields)+firstBeforeColumn].vector.IsNil(len(r.records)) {
			break
		}
		if old, err := r.appendKey(e.oldKey, "before"); err == nil && !bytes.Equal(old, e.key) {
			e.oldKey = old
		}
	}
	return err
}

// appendKey appends the stored form of a key, which is the same as that of an event in JSON.
func (r *Rows) appendKey(dst []byte, part string) ([]byte, error) {
	for k, i := range r.key {
		if part == "before" {
			i = len(r.fields) + firstBeforeColumn + k
		}
		switch c := &r.columns[i]; {
		case c.cause != nil && !errors.Is(c.cause, errUnchanged):
			return dst, fmt.Errorf("the key in `%s`: %w", part, c.cause)
		case c.vector.IsNil(len(r.records)):
			return dst, debezium.NoKey(part, c.From)
		default:
			dst = c.vector.EncodeKey(dst, len(r.records))
		}
	}
	return dst, nil
}

// addChange notes what the current row does to the table, and returns why it is hidden, if it is.
func (r *Rows) addChange(kind plugins.ChangeKind, isCreate bool) (cause error) {
	e, row, hasUnchanged := r.events, len(r.records), false
	for i := 0; kind == plugins.Upsert && r.cause != nil && i < len(r.fields); i++ {
		if errors.Is(r.columns[i].cause, errUnchanged) {
			e.Unchanged, hasUnchanged = append(e.Unchanged, plugins.UnchangedValue{Row: row, Field: i}), true
		} else {
			cause = cmp.Or(cause, r.columns[i].cause)
		}
	}
	if cause != nil {
		kind = plugins.Hide
	}
	e.Keys.AppendText(e.key)
	e.Kinds = append(e.Kinds, kind)
	if len(e.oldKey) > 0 {
		e.Moves = append(e.Moves, plugins.KeyMove{Row: row, OldKey: bytes.Clone(e.oldKey)})
	}
	// PostgreSQL's change of key comes as a delete and a create at one position in the log.
	if position := r.columns[len(r.fields)+positionColumn].vector; (kind == plugins.Delete || isCreate && hasUnchanged) && len(position.Text(row)) > 0 {
		e.Links = append(e.Links, plugins.KeyLink{Row: row, ID: position.Text(row)})
	}
	return cause
}

func (r *Rows) emitChanges() error {
	collector, takesChanges := r.out.(plugins.ChangeCollector)
	if !takesChanges {
		return errNoChanges
	}
	e := r.events
	e.Rows, e.Where = &r.chunk, func(row int) string { return r.source.Where(int(r.records[row])) }
	err := collector.EmitChanges(&e.Changes)
	e.Keys.Reset()
	e.Kinds, e.Moves, e.Unchanged, e.Links = e.Kinds[:0], e.Moves[:0], e.Unchanged[:0], e.Links[:0]
	return err
}
