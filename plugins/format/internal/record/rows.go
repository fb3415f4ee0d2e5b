package record

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"tridentctl/plugins"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/scan"
	"tridentctl/plugins/tuple"
)

// mostChunkBytes ends a chunk early, so that values which are far larger than their encoding stay bounded.
const mostChunkBytes = 8 << 20

// Source is where records come from. It numbers them as it likes.
type Source interface {
	// Where names a record's place, for an error.
	Where(record int) string
	// AppendMeta appends the named meta field of each of these records to out.
	AppendMeta(out *tuple.Vector, name string, records []uint32)
}

// Rows gathers records into chunks, and gives them to a collector. One goroutine uses it.
type Rows struct {
	*Layout
	source Source
	needed []bool
	out    plugins.Collector

	columns []column
	records []uint32 // the source's number for each row
	bytes   int      // of the chunk's values
	cause   error    // the first among the columns of the current row
	chunk   tuple.Chunk
	events  *events // nil unless records are change events
}

// Open returns empty rows. Needed is as in a plugins.Block.
func (l *Layout) Open(source Source, needed []bool, out plugins.Collector) *Rows {
	r, _ := l.rows.Get().(*Rows)
	if r == nil {
		r = &Rows{Layout: l, chunk: tuple.Chunk{Columns: make([]*tuple.Vector, len(l.fields))}}
		for _, f := range l.columns {
			r.columns = append(r.columns, newColumn(f))
		}
		if l.key != nil {
			r.events = newEvents()
		}
	}
	r.source, r.needed, r.out = source, needed, out
	return r
}

// Close gives out the last rows. It need not be called after an error.
func (r *Rows) Close() error {
	if err := r.flush(); err != nil {
		return err
	}
	r.source, r.out = nil, nil
	r.rows.Put(r)
	return nil
}

// Set gives some columns of the current row a value. A column that is not set is nil.
func (r *Rows) Set(columns []int, v *Value) {
	r.bytes += len(v.Bytes)
	for _, i := range columns {
		var err error
		switch {
		case v.Kind == Null:
			r.columns[i].vector.SetNil(len(r.records))
		case r.events != nil && r.events.isPlaceholder(v):
			err = errUnchanged
		default:
			err = r.columns[i].set(len(r.records), v)
		}
		if err != nil {
			r.refuse(i, err)
		}
	}
}

// SetInt is Set for an Int and a column that Layout.IsOneColumnOf has found to be an int.
func (r *Rows) SetInt(column int, x int64) {
	c, row := &r.columns[column], len(r.records)
	c.nils[row], c.vector.Ints[row] = false, x
}

// SetString is the same for a Text and a string. It does nothing, and reports false, unless the text is valid UTF-8.
func (r *Rows) SetString(column int, text []byte) bool {
	if !scan.IsASCII(text) && !utf8.Valid(text) {
		return false
	}
	r.bytes += len(text)
	r.columns[column].setBytes(len(r.records), text)
	return true
}

// SetNested is Set for the JSON of a record, a list or a map, which has a flaw if one of its values had.
func (r *Rows) SetNested(columns []int, text []byte, flaw error) {
	for k, i := range columns {
		switch c := &r.columns[i]; {
		case flaw != nil:
			r.refuse(i, c.BadValue(text, flaw))
		case c.Type == tuple.String && (r.events == nil || !r.events.isPlaceholder(&Value{Kind: JSON, Bytes: text})):
			r.refuse(i, c.BadValue(text, field.ErrComposite))
		default:
			r.Set(columns[k:k+1], &Value{Kind: JSON, Bytes: text})
		}
	}
}

func (r *Rows) refuse(column int, cause error) {
	r.columns[column].vector.SetNil(len(r.records))
	r.columns[column].cause, r.cause = cause, cmp.Or(r.cause, cause)
}

// End keeps the current row, as that of the given record, or rejects it if a value could
// not be read. Show returns the record for a dead letter.
func (r *Rows) End(record int, show func() string) error {
	switch {
	case r.events != nil:
		return r.endEvent(record, show)
	case r.cause != nil:
		return r.Reject(record, r.cause, show())
	default:
		return r.keep(record)
	}
}

// Null stands for a message with no value: a tuple of nils or, among change events, a tombstone.
func (r *Rows) Null(record int) error {
	if r.events != nil {
		return nil
	}
	return r.keep(record)
}

func (r *Rows) keep(record int) error {
	r.records = append(r.records, uint32(record))
	if len(r.records) < tuple.ChunkRows && r.bytes < mostChunkBytes {
		return nil
	}
	return r.flush()
}

// Reject drops the current row, and reports a bad record after the good ones before it.
func (r *Rows) Reject(record int, cause error, shown string) error {
	r.forgetCauses()
	if err := r.flush(); err != nil {
		return err
	}
	return r.out.Reject(&plugins.BadRecord{Where: r.source.Where(record), Cause: cause, Record: shown})
}

func (r *Rows) forgetCauses() {
	if r.cause == nil {
		return
	}
	r.cause = nil
	for i := range r.columns {
		r.columns[i].cause = nil
	}
}

// flush gives out the rows that were kept, and drops the current one.
func (r *Rows) flush() (err error) {
	rows := len(r.records)
	if rows > 0 {
		r.fillChunk()
		if r.events != nil {
			err = r.emitChanges()
		} else {
			err = r.out.Emit(&r.chunk)
		}
	}
	for i := range r.columns {
		r.columns[i].reset(min(rows+1, tuple.ChunkRows))
	}
	r.records, r.bytes = r.records[:0], 0
	return err
}

func (r *Rows) fillChunk() {
	r.chunk.Len = len(r.records)
	for i := range r.fields {
		c := &r.columns[i]
		r.chunk.Columns[i] = c.vector
		switch {
		case r.needed != nil && !r.needed[i]:
			r.chunk.Columns[i] = nil
		case !c.InRecord():
			r.source.AppendMeta(c.vector, c.Meta, r.records)
		default:
			c.vector.Resize(r.chunk.Len)
			if !slices.Contains(c.vector.Nils, true) {
				c.vector.Nils = nil
			}
		}
	}
}
