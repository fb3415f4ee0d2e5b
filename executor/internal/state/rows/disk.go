package rows

import (
	"cmp"
	"slices"

	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/btree"
	"tridentctl/executor/internal/state/kv"
	"tridentctl/executor/internal/store/sstable"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// merger adds up the counts of a key's rows. A row that comes to 0 needs no tombstone.
var merger = kv.Merger{ShardCount: state.Shards, NewCombine: func() kv.Combine {
	var w btree.Writer
	var set btree.Set
	return func(dst []byte, values []kv.Value, _ bool, out *sstable.Writer) (_ []byte, err error) {
		set, err = appendTrees(set[:0], values)
		if err != nil {
			return nil, err
		}
		return w.Write(dst, out, set)
	}
}}

func appendTrees(set btree.Set, values []kv.Value) (btree.Set, error) {
	for _, value := range values {
		tree, err := btree.Decode(value.Data, value.Run)
		if err != nil {
			return nil, err
		}
		set = append(set, tree)
	}
	return set, nil
}

func (t *Table) readStored(shard int, keys *hashtable.Keys, places []uint32, read func([]Set) error) error {
	return t.Stored.Read(shard, len(places), func(runs []*sstable.Run) error {
		sets, stored := make([]Set, keys.Len()), make([]storedSet, keys.Len())
		var roots []byte
		err := kv.Find(runs, keys, places, false, func(key uint32, value kv.Value) error {
			roots = append(roots, value.Data...)
			tree, err := btree.Decode(roots[len(roots)-len(value.Data):], value.Run)
			stored[key].trees, sets[key].stored = append(stored[key].trees, tree), &stored[key]
			return err
		})
		if err != nil {
			return err
		}
		err = read(sets)
		for i := range stored {
			err = cmp.Or(stored[i].err, err) // a failed read may be the cause of any other error
		}
		return err
	})
}

func (t *Table) scanStored(shard int, visit func(*hashtable.Keys) error) error {
	var live hashtable.Keys
	var set btree.Set
	err := t.Stored.Scan(shard, func(keys *hashtable.Keys, key uint32, values []kv.Value) (err error) {
		set, err = appendTrees(set[:0], values)
		if err != nil {
			return err
		}
		if total, err := set.Total(); err != nil || total == 0 {
			return err
		}
		live.Take(keys, []uint32{key})
		if live.Len() < tuple.ChunkRows {
			return nil
		}
		defer live.Reset()
		return visit(&live)
	})
	if err != nil {
		return err
	}
	return visit(&live)
}

func (c *Changes) keysWithWithdrawals() (places []uint32) {
	if !c.mayWithdraw {
		return nil
	}
	for key := range c.KeyCount() {
		if c.Of(key).HasNegative() {
			places = append(places, uint32(key))
		}
	}
	return places
}

// checkWithdrawals refuses changes that would take from stored sets what they lack.
func checkWithdrawals(c *Changes, sets []Set) error {
	var rows [][]byte
	var counts []int64
	for _, key := range c.keysWithWithdrawals() {
		if sets[key].stored == nil {
			return errNeverAdded
		}
		rows, counts = rows[:0], counts[:0]
		for row, change := range c.Of(int(key)).All {
			if change < 0 {
				rows, counts = append(rows, row), append(counts, change)
			}
		}
		if err := sets[key].stored.trees.AddCounts(rows, counts); err != nil {
			return err
		}
		if slices.Min(counts) < 0 {
			return errNeverAdded
		}
	}
	return nil
}

func (all *shards) Fill(from *kv.Stored) error {
	var set btree.Set
	for i := range all {
		s := &all[i]
		err := from.Scan(i, func(keys *hashtable.Keys, key uint32, values []kv.Value) (err error) {
			set, err = appendTrees(set[:0], values)
			if err != nil {
				return err
			}
			return s.fill(keys, key, set)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// fill adds a key that the shard lacks.
func (s *shard) fill(keys *hashtable.Keys, key uint32, from btree.Set) (err error) {
	if total, err := from.Total(); err != nil || total == 0 {
		return err
	}
	s.intern(keys, []uint32{key})
	if !s.sets.Fill(s.ids[0], func(yield func([]byte, int64) bool) { err = from.Each(yield) }) {
		return cmp.Or(err, errNeverAdded)
	}
	return err
}
