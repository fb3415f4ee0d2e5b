package static

import (
	"cmp"
	"encoding/binary"
	"errors"
	"runtime"
	"slices"

	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/store/sstable"
	"tridentctl/plugins/tuple"
)

// mostFoundBytes bounds the rows that are gathered for a chunk of keys. Past it, the keys are
// looked up one at a time.
const mostFoundBytes = 4 << 20

var errTooMuchFound = errors.New("the keys have too many rows to gather")

// fileTable is a Table in a temporary file, which has its rows twice.
type fileTable struct {
	schema    tuple.Schema
	keyWidth  int
	heldBytes int64
	// inOrder has blocks of rows as they were added.
	inOrder *sstable.Run
	// byHash has them in order of the key's hash. Each is its hash in 8 bytes, its length as a
	// uvarint, and its values.
	byHash *sstable.Run
}

func (t *fileTable) Scan(visit func(*tuple.Chunk) error) error {
	defer runtime.KeepAlive(t) // and so its file
	rows := tuple.NewChunk(t.schema)
	return t.inOrder.Each(func(block sstable.Block) error {
		rows.Reset()
		if _, err := rows.DecodeRows(block.Data, block.Entries); err != nil {
			return block.Damaged(err)
		}
		return visit(rows)
	})
}

// search is one Find in a fileTable.
type search struct {
	*Finder
	table *fileTable
	key   []*tuple.Vector
	emit  Emit
	found *tuple.Chunk // starts with a row of nils
}

var nilRow = []uint32{0}

func (*fileTable) isAbsent(row uint32) bool { return row == nilRow[0] }

func (t *fileTable) find(f *Finder, key []*tuple.Vector, emit Emit) error {
	defer runtime.KeepAlive(t)
	s := search{f, t, key, emit, tuple.NewChunk(t.schema)}
	if err := s.findTogether(); !errors.Is(err, errTooMuchFound) {
		return err
	}
	for key := range uint32(f.hashed.Len()) {
		if err := s.findAlone(key); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) forgetFound() {
	s.found.Reset()
	s.found.AppendNilRow()
}

// findTogether reads the rows of all keys in the file's order, and then emits them in that of the keys.
func (s *search) findTogether() error {
	n := s.hashed.Len()
	keys := slices.Clone(tuple.Sequence(n))
	slices.SortFunc(keys, func(a, b uint32) int { return cmp.Compare(s.hashed.Hash(int(a)), s.hashed.Hash(int(b))) })
	var keyOf, rowOf []uint32 // by match
	err := s.match(keys, func(key, row uint32) error {
		keyOf, rowOf = append(keyOf, key), append(rowOf, row)
		if s.found.Size()+8*len(keyOf) > mostFoundBytes {
			return errTooMuchFound
		}
		return nil
	})
	if err != nil {
		return err
	}
	var matches state.Index
	matches.Build(keyOf, n)
	for key := range uint32(n) {
		rows := matches.Rows(key)
		for i, match := range rows {
			rows[i] = rowOf[match]
		}
		if len(rows) == 0 {
			rows = nilRow
		}
		if err := s.pair(key, s.found, rows, s.emit); err != nil {
			return err
		}
	}
	return s.flush(s.found, s.emit)
}

// findAlone emits the rows of one key as it reads them.
func (s *search) findAlone(key uint32) error {
	absent := true
	err := s.match([]uint32{key}, func(_, row uint32) error {
		absent = false
		if err := s.pair(key, s.found, []uint32{row}, s.emit); err != nil || s.found.Size() < mostFoundBytes {
			return err
		}
		defer s.forgetFound()
		return s.flush(s.found, s.emit)
	})
	if err == nil && absent {
		err = s.pair(key, s.found, nilRow, s.emit)
	}
	if err != nil {
		return err
	}
	return s.flush(s.found, s.emit)
}

// match adds to s.found the rows that have the hashes of some keys, which are in order of
// hash. It visits each pair of a key and a row that has it.
func (s *search) match(keys []uint32, visit func(key, row uint32) error) error {
	s.forgetFound()
	hashes := make([]uint64, len(keys))
	for i, key := range keys {
		hashes[i] = s.hashed.Hash(int(key))
	}
	return s.table.byHash.Find(hashes, func(block sstable.Block, places []uint32) error {
		for rest := block.Data; len(rest) > 0 && len(places) > 0; {
			var hash uint64
			var values []byte
			hash, values, rest = cutEntry(rest)
			for len(places) > 0 && hashes[places[0]] < hash {
				places = places[1:]
			}
			if len(places) == 0 || hashes[places[0]] != hash {
				continue
			}
			if _, err := s.found.DecodeRows(values, 1); err != nil {
				return block.Damaged(err)
			}
			for i, row := 0, s.found.Len-1; i < len(places) && hashes[places[i]] == hash; i++ {
				if key := keys[places[i]]; s.hasKey(row, key) {
					if err := visit(key, uint32(row)); err != nil {
						return err
					}
				}
			}
		}
		return nil
	})
}

func (s *search) hasKey(row int, key uint32) bool {
	for i, column := range s.key {
		if tuple.Compare(s.found.Columns[i], row, column, int(key)) != 0 {
			return false
		}
	}
	return true
}

func appendEntry(dst []byte, hash uint64, values []byte) []byte {
	return append(binary.AppendUvarint(binary.LittleEndian.AppendUint64(dst, hash), uint64(len(values))), values...)
}

// cutEntry trusts its input, which this process wrote and a checksum has passed.
func cutEntry(src []byte) (hash uint64, values, rest []byte) {
	length, n := binary.Uvarint(src[8:])
	rest = src[8+n:]
	return binary.LittleEndian.Uint64(src), rest[:length], rest[length:]
}
