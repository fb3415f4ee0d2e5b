// Package static holds the rows of read-only states. A table is in memory if it fits its
// share of the budget, and otherwise in a temporary file.
package static

import (
	"context"
	"runtime"

	"tridentctl/executor/internal/memory"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// Table is a read-only state, in which keys may repeat. It never changes, and may be read from
// any goroutine. Its memory and its file are freed once nothing refers to it.
type Table interface {
	// Scan lends visit every row in the order in which they were added, a chunk at a time.
	Scan(visit func(*tuple.Chunk) error) error

	find(f *Finder, key []*tuple.Vector, emit Emit) error
	// isAbsent reports whether a row that find emitted stands for an absent key.
	isAbsent(row uint32) bool
}

// Emit is lent pairs of a key that was asked for and a row that it has: keys[i] and rows[i] of found.
type Emit func(keys []uint32, found *tuple.Chunk, rows []uint32) error

// Finder looks keys up in tables. The zero value is ready for use.
type Finder struct {
	hashed     hashtable.Keys
	ids        []uint32
	keys, rows []uint32 // the pairs that are yet to be emitted
}

// Find emits the rows of each of n keys in turn. An absent key has one row, all nil.
func (f *Finder) Find(t Table, key []*tuple.Vector, n int, emit Emit) error {
	f.hashed.Reset()
	f.hashed.Append(key, n)
	f.keys, f.rows = f.keys[:0], f.rows[:0]
	return t.find(f, key, emit)
}

// AppendRowsOf adds to out the rows that have the one key in a chunk.
func AppendRowsOf(out *tuple.Chunk, t Table, key *tuple.Chunk) error {
	return new(Finder).Find(t, key.Columns, 1, func(_ []uint32, found *tuple.Chunk, rows []uint32) error {
		if !t.isAbsent(rows[0]) {
			out.AppendRows(found, rows)
		}
		return nil
	})
}

// pair adds the rows of one key, and emits the pairs whenever they fill a chunk.
func (f *Finder) pair(key uint32, found *tuple.Chunk, rows []uint32, emit Emit) error {
	for _, row := range rows {
		f.keys, f.rows = append(f.keys, key), append(f.rows, row)
		if len(f.keys) < tuple.ChunkRows {
			continue
		}
		if err := f.flush(found, emit); err != nil {
			return err
		}
	}
	return nil
}

func (f *Finder) flush(found *tuple.Chunk, emit Emit) error {
	keys, rows := f.keys, f.rows
	if len(keys) == 0 {
		return nil
	}
	f.keys, f.rows = keys[:0], rows[:0]
	return emit(keys, found, rows)
}

const (
	// indexBytes is about what a table in memory needs for each row, besides its values.
	indexBytes = 64
	// mostMemoryBytes keeps a table's text within what a vector can address.
	mostMemoryBytes = 3 << 30
)

// Builder gathers the rows of a table, whose key is their first columns. It is to be closed.
type Builder struct {
	schema        tuple.Schema
	keyWidth      int
	tables, sorts *memory.Share

	rows *tuple.Chunk
	held int64        // taken from the tables' share
	file *fileBuilder // nil while the rows fit
}

// NewBuilder returns an empty builder, given the shares of all such tables and of sorts.
func NewBuilder(schema tuple.Schema, keyWidth int, tables, sorts *memory.Share) *Builder {
	return &Builder{schema: schema, keyWidth: keyWidth, tables: tables, sorts: sorts, rows: tuple.NewChunk(schema)}
}

// Add copies rows in.
func (b *Builder) Add(in *tuple.Chunk) error {
	if b.file != nil {
		return b.file.add(in)
	}
	b.rows.AppendRows(in, tuple.Sequence(in.Len))
	keys := tuple.Chunk{Columns: b.rows.Columns[:b.keyWidth]}
	b.hold(int64(b.rows.Size() + keys.Size() + indexBytes*b.rows.Len))
	if b.held < mostMemoryBytes && !b.tables.IsExceeded() {
		return nil
	}
	b.file = newFileBuilder(b.schema, b.keyWidth, b.sorts)
	err := eachWindow(b.rows, b.rows.Len, b.file.add)
	b.rows = nil
	b.hold(0)
	return err
}

func (b *Builder) hold(bytes int64) {
	b.tables.Add(bytes - b.held)
	b.held = bytes
}

// Finish returns the table.
func (b *Builder) Finish(ctx context.Context) (Table, error) {
	share := b.tables
	if b.file != nil {
		t, err := b.file.finish(ctx, share.Limit()/cacheShare)
		if err != nil {
			return nil, err
		}
		share.Add(t.heldBytes)
		runtime.AddCleanup(t, share.Add, -t.heldBytes)
		return t, nil
	}
	t := newMemoryTable(b.rows, b.keyWidth)
	runtime.AddCleanup(t, share.Add, -b.held)
	b.held = 0
	return t, nil
}

// Close frees all but a finished table.
func (b *Builder) Close() {
	b.hold(0)
	if b.file != nil {
		b.file.close()
	}
}

// eachWindow visits the first n rows, a chunk at a time.
func eachWindow(rows *tuple.Chunk, n int, visit func(*tuple.Chunk) error) error {
	for start := 0; start < n; start += tuple.ChunkRows {
		if err := visit(rows.Window(start, min(start+tuple.ChunkRows, n))); err != nil {
			return err
		}
	}
	return nil
}
