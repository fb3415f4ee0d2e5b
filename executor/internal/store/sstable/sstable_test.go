package sstable

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"tridentctl/executor/internal/store/corrupt"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/executor/internal/store/vfs/simfs"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func emptyFile() vfs.File {
	disk := simfs.New()
	_ = disk.MkdirAll("/d")
	return must(disk.Create("/d/f"))
}

// build writes a run whose blocks hold their own keys.
func build(keys []uint64, perBlock int, cache *Cache) (vfs.File, *File) {
	file := emptyFile()
	b := NewBuilder(file, "/d/f", Salt{1}, nil)
	must(b.AddRun(3, func(w *Writer) error {
		w.SetNote([]byte("note"))
		for block := range slices.Chunk(keys, perBlock) {
			var data []byte
			for _, key := range block {
				data = le.AppendUint64(data, key)
			}
			if err := w.Add(block, data); err != nil {
				return err
			}
		}
		return nil
	}))
	return file, must(Open(file, "/d/f", Salt{1}, must(b.Finish()).Size, cache))
}

func keysOf(b Block) (keys []uint64) {
	for word := range slices.Chunk(b.Data, 8) {
		keys = append(keys, le.Uint64(word))
	}
	return keys
}

func sortedKeys(r *rand.Rand, n int, below uint64) []uint64 {
	keys := make([]uint64, n)
	for i := range keys {
		keys[i] = r.Uint64N(below)
	}
	slices.Sort(keys)
	return keys
}

func TestFindAndScanAgreeWithAList(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		below := []uint64{3, 500, 5000, math.MaxUint64}[seed%4]
		keys, cache := sortedKeys(r, r.IntN(1500), below), NewCache(8<<10)
		_, f := build(keys, 1+r.IntN(9), cache)
		run, counts := f.Runs[0], map[uint64]int{}
		for _, key := range keys {
			counts[key]++
		}
		asked := slices.Sorted(slices.Values(append(sortedKeys(r, r.IntN(50), below), keys[:len(keys)/50]...)))
		found := make([]int, len(asked))
		err := run.Find(asked, func(b Block, places []uint32) error {
			for _, place := range places {
				found[place] += len(slices.DeleteFunc(keysOf(b), func(key uint64) bool { return key != asked[place] }))
			}
			return nil
		})
		for place, key := range asked {
			if err != nil || found[place] != counts[key] {
				t.Fatalf("seed %d: found key %d %d times, want %d: %v", seed, key, found[place], counts[key], err)
			}
		}
		bounds := sortedKeys(r, 3, below)
		c := run.Scan(bounds[0], bounds[2])
		c.Seek(bounds[1])
		var got []uint64
		for c.Next() {
			got = append(got, keysOf(c.Block())...)
		}
		outside := func(key uint64) bool { return key < bounds[1] || key > bounds[2] }
		if c.Err() != nil || !slices.Equal(slices.DeleteFunc(got, outside), slices.DeleteFunc(slices.Clone(keys), outside)) {
			t.Fatalf("seed %d: the scan of %v differs: %v", seed, bounds, c.Err())
		}
		if run.Shard != 3 || string(run.Note) != "note" || run.Entries != int64(len(keys)) || cache.Bytes() > 8<<10 {
			t.Fatalf("seed %d: run %+v, cache of %d bytes", seed, run, cache.Bytes())
		}
		if err := f.Close(); err != nil || cache.Bytes() != 0 {
			t.Fatalf("seed %d: a closed file has %d bytes cached: %v", seed, cache.Bytes(), err)
		}
	}
}

func TestFilterStopsMostAbsentKeys(t *testing.T) {
	const n = 10000
	for _, step := range []uint64{1, 1 << 20, 1 << 44} {
		var keys []uint64
		for i := range uint64(n) {
			keys = append(keys, 2*i*step)
		}
		f := filter(nil).build(keys)
		for i := range keys {
			keys[i] += step
		}
		if passed := len(new(sieve).pass(f, keys, 0)); passed > n/50 {
			t.Errorf("step %d: %d of %d absent keys pass", step, passed, n)
		}
	}
}

func TestBlocksOutOfOrderAreRefused(t *testing.T) {
	_, err := NewBuilder(emptyFile(), "f", Salt{}, nil).AddRun(0, func(w *Writer) error {
		return errors.Join(w.Add([]uint64{5}, nil), w.AddRange(4, 9, 1, nil))
	})
	if !errors.Is(err, errOutOfOrder) {
		t.Fatal(err)
	}
}

func TestEveryDamagedByteIsReported(t *testing.T) {
	file, sound := build(sortedKeys(rand.New(rand.NewPCG(1, 1)), 70, 1000), 1, nil)
	flip := func(offset int64) {
		b := make([]byte, 1)
		must(file.ReadAt(b, offset))
		must(file.WriteAt([]byte{b[0] ^ 0x10}, offset))
	}
	for offset := range sound.Size {
		flip(offset)
		f, err := Open(file, "/d/f", Salt{1}, sound.Size, nil)
		if err == nil {
			err = f.Verify()
		}
		damage, found := errors.AsType[*corrupt.Error](err)
		if !found || damage.File != "/d/f" || damage.Offset > offset {
			t.Fatalf("damage at offset %d: %v", offset, err)
		}
		flip(offset)
	}
}

// FuzzReaders gives the index and the directory right checksums, so that their decoders are reached.
func FuzzReaders(f *testing.F) {
	f.Add([]byte("block"), index{rows: appendRow(nil, 1, 2, extent{16, 9}, 1)}.encode(nil), index{rows: appendRow(nil, 1, 2, extent{25, 40}, 1)}.encode(nil), []byte{})
	f.Fuzz(func(t *testing.T, block, page, pages, moreDirectory []byte) {
		file := emptyFile()
		b := NewBuilder(file, "f", Salt{}, nil)
		must(b.put(block))
		must(b.put(page))
		top := must(b.put(pages))
		b.file.Runs = []*Run{{Last: math.MaxUint64, Bytes: top.end() - int64(headerSize), index: top}}
		directory := must(b.put(append(b.file.encodeDirectory(), moreDirectory...)))
		must(0, b.flush())
		must(file.WriteAt(le.AppendUint64(nil, uint64(directory.offset)), directory.end()))
		opened, err := Open(file, "f", Salt{}, directory.end()+trailerSize, NewCache(1000))
		if err == nil {
			err = errors.Join(opened.Verify(), opened.Runs[0].Find([]uint64{0, 1, 2, 1 << 60}, func(Block, []uint32) error { return nil }))
		}
		if _, isDamage := errors.AsType[*corrupt.Error](err); err != nil && !isDamage {
			t.Fatal(err)
		}
	})
}
