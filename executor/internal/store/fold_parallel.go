package store

import (
	"tridentctl/executor/internal/store/sstable"
	"tridentctl/executor/internal/supervise"
)

// draftGrowth is how many times as large as its parts a run may be while it waits in memory.
const draftGrowth = 8

// drafter folds one shard in memory.
type drafter struct {
	partBuffer
	draft sstable.Draft
	made  bool
}

// foldTail folds all that a table has in the log. It drafts several shards at once, until one cannot be drafted.
func (f *shardFolder) foldTail(t *tableView, workers int, sharedBytes int64) error {
	drafters := make([]drafter, max(workers, 1))
	for first, n := 0, 0; first < len(t.tail); first += n {
		n = f.countTogether(t.tail[first:min(first+len(drafters), len(t.tail))], sharedBytes)
		if n > 1 {
			err := supervise.InParallel(n, func(i int) error { return drafters[i].fold(f.merger, t, first+i) })
			if err != nil {
				return err
			}
		}
		for i, d := range drafters[:n] {
			var err error
			if n > 1 && d.made {
				_, err = f.builder.AddRun(first+i, d.draft.Write)
			} else {
				_, err = f.foldLogged(first+i, ofShard(t.runs, first+i), t.tail[first+i])
			}
			if err != nil {
				return err
			}
			if n > 1 && !d.made {
				drafters = drafters[:1]
			}
		}
	}
	return nil
}

// countTogether returns how many of some shards to fold at once, which is at least one.
func (f *shardFolder) countTogether(tails [][]part, sharedBytes int64) int {
	for n, parts := range tails {
		size := lengthOf(parts)
		sharedBytes -= size
		if sharedBytes < 0 || size > f.limit {
			return max(n, 1)
		}
	}
	return len(tails)
}

func (d *drafter) fold(merger Merger, t *tableView, shard int) (err error) {
	if err := d.read(t.tail[shard]); err != nil {
		return err
	}
	d.made, err = d.draft.Make(draftGrowth*int64(len(d.data))+sstable.BlockBytes, func(out *sstable.Writer) error {
		if len(d.parts) == 0 {
			return nil
		}
		return merger.Fold(shard, ofShard(t.runs, shard), d.parts, out)
	})
	return err
}
