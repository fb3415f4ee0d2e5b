package kv

import (
	"sync"

	"tridentctl/executor/internal/state/layers"
	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/sstable"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// Combine appends the one value that stands for several of a key, which are given oldest first. It
// appends nothing if the key can be left out. Bottom says that there is no older value.
type Combine func(dst []byte, values []Value, bottom bool, out *sstable.Writer) ([]byte, error)

// Merger is a store.Merger.
type Merger struct {
	store.NoExpiry
	ShardCount int
	// NewCombine returns a function for one goroutine.
	NewCombine func() Combine
}

// Shards implements store.Merger.
func (m Merger) Shards() int { return m.ShardCount }

// ShardOf implements store.Merger.
func (m Merger) ShardOf(part []byte) (int, error) {
	h, err := headerOf(part)
	if h.Shard >= m.ShardCount {
		return 0, tuple.ErrMalformed
	}
	return h.Shard, err
}

func headerOf(part []byte) (Header, error) {
	if len(part) < 2 {
		return Header{}, tuple.ErrMalformed
	}
	h := Header{Tag: TagOf(part[0]), Shard: int(part[1] &^ clearsFlag), Clears: part[1]&clearsFlag != 0}
	if part[1] == everyShard {
		h.Shard = store.EveryShard
	}
	return h, nil
}

// folder is the scratch space of a Fold.
type folder struct {
	entries Entries
	order   layers.HashOrder
	same    sameHash
}

var folders = sync.Pool{New: func() any { return new(folder) }}

// Fold implements store.Merger.
func (m Merger) Fold(_ int, older []*sstable.Run, parts [][]byte, out *sstable.Writer) error {
	return m.fold(parts, len(older) == 0, out)
}

func (m Merger) fold(parts [][]byte, bottom bool, out *sstable.Writer) error {
	f := folders.Get().(*folder)
	defer folders.Put(f)
	defer f.entries.Reset()
	first := 0
	for _, part := range parts {
		had := f.entries.Keys.Len()
		h, err := f.entries.AddPart(part)
		if err != nil {
			return err
		}
		if h.Clears {
			first, bottom = had, true
			out.SetBase()
		}
	}
	keys := &f.entries.Keys
	places := f.order.Of(keys, tuple.Sequence(keys.Len())[first:])
	w := &writer{out: out, combine: m.NewCombine(), bottom: bottom}
	f.same.reset()
	for i, place := range places {
		f.same.add(keys, place, Value{Data: f.entries.Values[place]})
		if i+1 < len(places) && keys.Hash(int(places[i+1])) == keys.Hash(int(place)) {
			continue
		}
		if err := f.same.flush(w.add); err != nil {
			return err
		}
	}
	return w.flush()
}

// Merge implements store.Merger.
func (m Merger) Merge(_ int, runs []*sstable.Run, bottom bool, out *sstable.Writer) error {
	w := &writer{out: out, combine: m.NewCombine(), bottom: bottom}
	if err := Scan(runs, w.add); err != nil {
		return err
	}
	return w.flush()
}

// writer combines the values of keys that come in order of hash, and writes them in blocks.
type writer struct {
	out     *sstable.Writer
	combine Combine
	bottom  bool

	keys           hashtable.Keys
	hashes         []uint64
	values         []byte
	encoded, block []byte
}

// usualKeyBytes stands for the length of a key when a block is cut.
const usualKeyBytes = 10

func (w *writer) add(keys *hashtable.Keys, key uint32, values []Value) error {
	hash := keys.Hash(int(key))
	if n := len(w.hashes); len(w.values)+n*usualKeyBytes >= sstable.BlockBytes && hash != w.hashes[n-1] {
		if err := w.flush(); err != nil {
			return err
		}
	}
	data, start := StartValue(w.values)
	data, err := w.combine(data, values, w.bottom, w.out)
	if err != nil || len(data) == start {
		return err
	}
	w.values, w.hashes = EndValue(data, start), append(w.hashes, hash)
	w.keys.Take(keys, []uint32{key})
	return nil
}

func (w *writer) flush() error {
	if len(w.hashes) == 0 {
		return nil
	}
	w.encoded = w.keys.Encode(w.encoded[:0])
	w.block = append(appendKeys(w.block[:0], len(w.hashes), w.encoded), w.values...)
	err := w.out.Add(w.hashes, w.block)
	w.keys.Reset()
	w.hashes, w.values = w.hashes[:0], w.values[:0]
	return err
}
