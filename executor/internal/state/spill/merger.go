package spill

import (
	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/sstable"
)

// Format is how one kind of table is stored as records. A note is a few bytes that sum up all
// parts so far, such as their last watermark; it is empty before the first. The methods are
// called from many goroutines at once.
type Format interface {
	// Convert gives the records of some parts, in order, and returns the note that follows them.
	// It may leave out records that those parts have made dead. If one of the parts empties the
	// table, it gives only the records after that, and reports so.
	Convert(note []byte, parts [][]byte, add Visitor) (after []byte, emptied bool, err error)
	// Compact gives, in order, records that stand for those of some adjacent runs. Bottom says
	// that there are no older runs.
	Compact(runs *View, bottom bool, add Visitor) error
	// HasExpired reports whether all records up to an older note are dead as of a later one.
	HasExpired(older, later []byte) bool
	// CheckNote returns an error if a note cannot be read.
	CheckNote(note []byte) error
}

// merger is the merge operator of a format. Its tables have one shard.
type merger struct{ Format }

func (merger) Shards() int                 { return 1 }
func (merger) ShardOf([]byte) (int, error) { return 0, nil }

// noteOf returns the note that follows some runs.
func noteOf(f Format, runs []*sstable.Run) ([]byte, error) {
	if len(runs) == 0 {
		return nil, nil
	}
	last := runs[len(runs)-1]
	return last.Note, last.Damaged(f.CheckNote(last.Note))
}

func (m merger) Fold(_ int, older []*sstable.Run, parts [][]byte, out *sstable.Writer) error {
	note, err := noteOf(m, older)
	if err != nil {
		return err
	}
	return Sorting(func(sorter *Sorter) error {
		sorter.limit = 2 * sorterBytes // which holds the records of a usual call
		note, emptied, err := m.Convert(note, parts, sorter.Add)
		if err != nil {
			return err
		}
		if emptied {
			out.SetBase()
		}
		out.SetNote(note)
		return writeRun(out, true, sorter.Drain)
	})
}

func (m merger) Merge(_ int, runs []*sstable.Run, bottom bool, out *sstable.Writer) error {
	note, err := noteOf(m, runs)
	if err != nil {
		return err
	}
	out.SetNote(note)
	return writeRun(out, true, func(add Visitor) error { return m.Compact(&View{Note: note, runs: runs}, bottom, add) })
}

// Expired never counts the last run, whose note is still needed.
func (m merger) Expired(_ int, runs []*sstable.Run) int {
	for n := len(runs) - 1; n > 0; n-- {
		if m.HasExpired(runs[n-1].Note, runs[len(runs)-1].Note) {
			return n
		}
	}
	return 0
}

// Merger returns the table's merge operator.
func (t *Table) Merger() store.Merger { return merger{t.format} }
