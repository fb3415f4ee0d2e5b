package write

import (
	"tridentctl/executor/internal/operator/consolidate"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/rows"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// EncodeDifference lends visit the output that takes the sink of an updating stream from the rows that
// it has to others, withdrawals first. It holds only one list of keys at a time. A row that the sink rejects is dropped.
func EncodeDifference(node *topology.Node, has, wanted *rows.Table, visit func(encoded []byte) error) error {
	l := newLayout(&pipeline.Node{Node: node}, node.Step.(*topology.Write))
	w := &updatingWrite{layout: l, input: consolidate.Input{Key: l.key, Order: l.order}}
	var diff rows.Changes
	for _, pass := range []struct {
		weight int64
		keys   *rows.Table
	}{{pipeline.Withdrawn, has}, {pipeline.Added, wanted}} {
		e := &changeEncoder{updatingWrite: w, weight: pass.weight, out: new(pipeline.Buffer)}
		for shard := range state.Shards {
			err := pass.keys.Scan(shard, func(keys *hashtable.Keys) error {
				e.out.Bytes = e.out.Bytes[:0]
				if err := compareKeys(has, wanted, shard, keys, &diff); err != nil {
					return err
				}
				if err := e.encodeShards([]*rows.Changes{&diff}, false); err != nil {
					return err
				}
				return visit(e.out.Bytes)
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// compareKeys fills diff with the changes to some keys of a shard.
func compareKeys(has, wanted *rows.Table, shard int, keys *hashtable.Keys, diff *rows.Changes) error {
	all := tuple.Sequence(keys.Len())
	diff.Reset(keys)
	return wanted.Read(shard, keys, all, func(wantedSets []rows.Set) error {
		return has.Read(shard, keys, all, func(sets []rows.Set) error {
			var wantedRows multiset.Entries
			for key, set := range sets {
				wantedRows = wantedRows[:0]
				for row, count := range wantedSets[key].All {
					wantedRows = multiset.AppendEntry(wantedRows, row, count)
				}
				addDifference(diff, set, wantedRows)
			}
			return nil
		})
	})
}

// addDifference adds the changes that make one key's set hold just the wanted rows.
func addDifference(diff *rows.Changes, set rows.Set, wanted multiset.Entries) {
	rows.Compare(set, wanted, func(row []byte, has, wants int64) bool {
		if has != wants {
			diff.Add(row, wants-has)
		}
		return true
	})
	diff.EndKey()
}
