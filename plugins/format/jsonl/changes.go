package jsonl

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"tridentctl/plugins"
	"tridentctl/plugins/format/debezium"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/internal/jsontext"
	"tridentctl/plugins/format/text"
	"tridentctl/plugins/tuple"
)

var (
	errNoAfter  = errors.New("the event sets a row, but its `after` is not an object")
	errNoBefore = errors.New("the event deletes a row, but its `before` is not an object, so the key is not known; " +
		"give the table a primary key, or set its REPLICA IDENTITY to FULL")
)

// The places of an event's parts among the values that the walker finds. The fields of
// `after` come next, and then those of `before`.
const (
	opPlace = iota
	afterPlace
	beforePlace
	positionPlace
	tablePlace
	firstFieldPlace
)

// eventLayout says where the walker puts the parts of an event. It looks for each both at
// the top of the record and inside `payload`.
type eventLayout struct {
	fields field.List
	key    []int
	paths  *jsontext.Member
	places int // of one of those two

	isAbsenceTold []atomic.Bool          // for each field
	firstTable    atomic.Pointer[string] // the `source.table` of the first event that had one
	isMixTold     atomic.Bool
}

func newEventLayout(fields field.List, key []int) *eventLayout {
	l := &eventLayout{fields: fields, key: key, paths: jsontext.NewPaths(), places: firstFieldPlace + len(fields) + len(key)}
	l.isAbsenceTold = make([]atomic.Bool, len(fields))
	for n, wrapper := range [][]string{nil, {"payload"}} {
		first := n * l.places
		for place, path := range []string{opPlace: "op", afterPlace: "after", beforePlace: "before", positionPlace: "source.lsn", tablePlace: "source.table"} {
			l.paths.Add(path, first+place, wrapper...)
		}
		for i, f := range fields {
			if f.InRecord() {
				l.paths.Add(f.From, first+firstFieldPlace+i, append(slices.Clip(wrapper), "after")...)
			}
		}
		for k, i := range key {
			l.paths.Add(fields[i].From, first+firstFieldPlace+len(fields)+k, append(slices.Clip(wrapper), "before")...)
		}
	}
	l.paths.Add("schema", l.schemaPlace())
	l.paths.Add("payload", l.payloadPlace())
	return l
}

func (l *eventLayout) schemaPlace() int  { return 2 * l.places }
func (l *eventLayout) payloadPlace() int { return 2*l.places + 1 }

// changeSplitter reads Debezium's events. It is a text.ChangeSplitter.
type changeSplitter struct {
	splitter
	*eventLayout
	values *valueReader

	events   []event       // one for each row of the chunk
	keys     *tuple.Vector // likewise
	keyValue []*tuple.Vector
	changes  plugins.Changes
}

// event is what a row has beside its values and its key.
type event struct {
	kind         plugins.ChangeKind
	oldKey, link []byte
	unchanged    []int // fields
	cause        error // of a Hide
}

func newChangeSplitter(l *eventLayout, isSpellingChecked *atomic.Bool) *changeSplitter {
	s := &changeSplitter{eventLayout: l, values: newValueReader(l.fields), keys: tuple.NewVector(tuple.String)}
	s.splitter = splitter{Walker: jsontext.Walker{Found: make([]tuple.Span, l.payloadPlace()+1)}, root: l.paths, isSpellingChecked: isSpellingChecked}
	s.changes.Keys = tuple.NewVector(tuple.String)
	for _, i := range l.key {
		s.keyValue = append(s.keyValue, tuple.NewVector(l.fields[i].Type))
	}
	return s
}

func (s *changeSplitter) Split(d *text.Decoder, ends []uint32) {
	s.events = s.events[:0]
	s.keys.Reset()
	for _, end := range ends {
		record := d.NextRecord(end)
		isTombstone := string(bytes.TrimSpace(d.Raw(record))) == "null"
		if isTombstone || !d.IsUTF8 && !d.CheckUTF8(record) || !s.walk(d, record) {
			continue
		}
		if err := s.addEvent(d, record); err != nil {
			d.Refuse(record, err)
		}
	}
}

// addEvent adds a row for the event that was just walked, unless it does nothing or its key is not known.
func (s *changeSplitter) addEvent(d *text.Decoder, record tuple.Span) error {
	first, schema := 0, []byte(nil)
	if payload := s.Found[s.payloadPlace()]; payload.End > 0 && s.Found[opPlace].End == 0 {
		if d.Text[payload.Start] == 'n' {
			return nil // a tombstone
		}
		first, schema = s.places, valueAt(d, s.Found[s.schemaPlace()])
	}
	found := s.Found[first : first+s.places]
	op := valueAt(d, found[opPlace])
	if op == nil {
		return debezium.ErrNoOp
	}
	kind, isChange, err := debezium.Kind(string(bytes.Trim(op, `"`)))
	if !isChange {
		return err
	}
	if err := s.values.useSchema(schema); err != nil {
		return err
	}
	s.warnOfSecondTable(d, valueAt(d, found[tablePlace]))
	e := event{kind: kind}
	start := len(s.keys.Bytes)
	if s.keys.Bytes, err = s.appendKeys(s.keys.Bytes, d, found, &e); err != nil {
		return err
	}
	s.keys.Spans = append(s.keys.Spans, tuple.Span{Start: uint32(start), End: uint32(len(s.keys.Bytes))})
	s.setRow(d, found, &e)
	// PostgreSQL's change of key comes as a delete and a create at one position in the log.
	if kind == plugins.Delete || e.unchanged != nil && string(op) == `"c"` {
		e.link = valueAt(d, found[positionPlace])
	}
	s.events, d.Records = append(s.events, e), append(d.Records, record)
	return nil
}

// warnOfSecondTable tells once that the events are of several tables. That is right for partitions, so it is no error.
func (l *eventLayout) warnOfSecondTable(d *text.Decoder, table []byte) {
	if table == nil || d.Block.Log == nil || l.isMixTold.Load() {
		return
	}
	if l.firstTable.Load() == nil {
		l.firstTable.CompareAndSwap(nil, new(string(table)))
	}
	first := *l.firstTable.Load()
	if first == string(table) {
		return
	}
	if wasTold := l.isMixTold.Swap(true); !wasTold {
		d.Block.Log.Warn(fmt.Sprintf("%s: events of the tables %s and %s are read as one table's, so rows with the same key replace each other; "+
			"unless they are partitions of one, give each table its own input and spout", d.Block.Name, first, table))
	}
}

// valueAt returns a JSON value, or nil if it is absent or null.
func valueAt(d *text.Decoder, value tuple.Span) []byte {
	if value.End == 0 || d.Text[value.Start] == 'n' {
		return nil
	}
	return d.Text[value.Start:value.End]
}

// appendKeys appends the event's key, and notes the old one if `before` has another.
func (s *changeSplitter) appendKeys(dst []byte, d *text.Decoder, found []tuple.Span, e *event) ([]byte, error) {
	inAfter := func(k int) tuple.Span { return found[firstFieldPlace+s.key[k]] }
	inBefore := func(k int) tuple.Span { return found[firstFieldPlace+len(s.fields)+k] }
	isObject := func(place int) bool { return bytes.HasPrefix(valueAt(d, found[place]), []byte("{")) }
	switch {
	case e.kind == plugins.Truncate:
		return dst, nil
	case e.kind == plugins.Delete && !isObject(beforePlace):
		return dst, errNoBefore
	case e.kind == plugins.Delete:
		return s.appendKey(dst, d, inBefore, "before")
	case !isObject(afterPlace):
		return dst, errNoAfter
	}
	start := len(dst)
	dst, err := s.appendKey(dst, d, inAfter, "after")
	if err == nil && isObject(beforePlace) {
		// A `before` need not hold the key, so one that cannot be read there is no mistake.
		if old, err := s.appendKey(nil, d, inBefore, "before"); err == nil && !bytes.Equal(old, dst[start:]) {
			e.oldKey = old
		}
	}
	return dst, err
}

// appendKey appends the stored form of a key: tuple.Vector.EncodeKey of each of its fields.
func (s *changeSplitter) appendKey(dst []byte, d *text.Decoder, place func(k int) tuple.Span, part string) ([]byte, error) {
	for k, i := range s.key {
		out, value := s.keyValue[k], valueAt(d, place(k))
		out.Reset()
		out.Resize(1)
		if debezium.IsPlaceholder(value) {
			value = nil
		}
		if err := s.values.set(i, out, 0, d.Mend(value)); err != nil {
			return dst, fmt.Errorf("the key in `%s`: %w", part, err)
		}
		if out.IsNil(0) {
			return dst, debezium.NoKey(part, s.fields[i].From)
		}
		dst = out.EncodeKey(dst, 0)
	}
	return dst, nil
}

// setRow fills the next row. A value that cannot be read is nil, and hides the row.
func (s *changeSplitter) setRow(d *text.Decoder, found []tuple.Span, e *event) {
	row, hasValues := len(d.Records), e.kind == plugins.Upsert
	for i, f := range s.fields {
		if !f.InRecord() {
			continue
		}
		out, value := d.Columns[i].Vector, valueAt(d, found[firstFieldPlace+i])
		switch {
		case !hasValues:
			value = nil
		case found[firstFieldPlace+i].End == 0:
			s.warnOfMissingColumn(d, valueAt(d, found[afterPlace]), i)
		case debezium.IsPlaceholder(value):
			value, e.unchanged = nil, append(e.unchanged, i)
		}
		if err := s.values.set(i, out, row, d.Mend(value)); err != nil {
			out.SetNil(row)
			e.kind, e.cause = plugins.Hide, cmp.Or(e.cause, err)
		}
	}
	if hasValues {
		s.warnOfMisspelling(d, valueAt(d, found[afterPlace]), func(i int) bool { return found[firstFieldPlace+i].End == 0 })
	}
}

func (s *changeSplitter) EmitChanges(rows []uint32, chunk *tuple.Chunk, describe func(i int) *plugins.BadRecord, out plugins.ChangeCollector) error {
	c := &s.changes
	c.Rows, c.Kinds, c.Moves, c.Unchanged, c.Links = chunk, c.Kinds[:0], c.Moves[:0], c.Unchanged[:0], c.Links[:0]
	c.Where = func(i int) string { return describe(i).Where }
	c.Keys.View(s.keys, rows)
	for i, row := range rows {
		e := &s.events[row]
		c.Kinds = append(c.Kinds, e.kind)
		if e.oldKey != nil {
			c.Moves = append(c.Moves, plugins.KeyMove{Row: i, OldKey: e.oldKey})
		}
		if e.link != nil {
			c.Links = append(c.Links, plugins.KeyLink{Row: i, ID: e.link})
		}
		for _, unchanged := range e.unchanged {
			c.Unchanged = append(c.Unchanged, plugins.UnchangedValue{Row: i, Field: unchanged})
		}
	}
	if err := out.EmitChanges(c); err != nil {
		return err
	}
	for i, row := range rows {
		if cause := s.events[row].cause; cause != nil {
			bad := describe(i)
			bad.Cause = cause
			if err := out.Reject(bad); err != nil {
				return err
			}
		}
	}
	return nil
}
