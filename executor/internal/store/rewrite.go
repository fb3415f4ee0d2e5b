package store

import "tridentctl/executor/internal/store/sstable"

// Rewrite puts all of a table in another form, in one atomic step. The table must have the
// merger of its present form.
type Rewrite struct {
	// Convert writes one run in the new form, which stands for all of a shard's runs.
	Convert func(shard int, runs []*sstable.Run, out *sstable.Writer) error
	// Merger is that of the new form, and has as many shards as the old one.
	Merger Merger
}

func (t *sealedTable) isRewritten() bool { return t.rewrite.Merger != nil }

// rewriteTable writes a file that stands for all of a table's files and parts, or returns nil if they hold nothing.
func (s *Store) rewriteTable(t *sealedTable) (*openFile, error) {
	return s.writeSorted(sortedFile, nil, func(builder *sstable.Builder) error {
		for shard := range t.merger.Shards() {
			if err := t.rewriteShard(builder, shard); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t *sealedTable) rewriteShard(builder *sstable.Builder, shard int) error {
	defer t.close()
	runs, err := t.allRuns(shard)
	if err != nil || len(runs) == 0 {
		return err
	}
	_, err = builder.AddRun(shard, func(out *sstable.Writer) error { return t.rewrite.Convert(shard, runs, out) })
	return err
}
