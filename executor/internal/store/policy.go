package store

// When a table's files are merged. Recent files of like size are merged in tiers, which
// keeps lookups short. All files are merged once they hold much garbage, which bounds the
// disk: 1.5 times the live data, its new copy, a fifth that arrives meanwhile, and a copy of that.
const (
	tierRuns      = 8   // a tier is merged once a shard has so many runs in it
	tierSpread    = 4   // and it is so many times as large as the largest of them
	garbageRatio  = 1.4 // of stored to live bytes, at which all files are merged
	overdueRatio  = 2
	measureShare  = 16 // live bytes are measured whenever one part in so many is new
	arrivalShare  = 5  // while a full merge is due, folds may add one byte for so many that are merged
	tableMerges   = 3  // at once, so that a long one does not hold up the short ones
	idleRunsLimit = 32
	smallShare    = 16 // of Options.FoldBytes, below which a table is merged only in tiers
)

// amount is the size of some files. Entries count as well as bytes, since a small
// tombstone may remove a large row.
type amount struct{ bytes, entries int64 }

func (a amount) plus(files ...*openFile) amount {
	for _, f := range files {
		a.bytes += f.length
		for _, run := range f.sorted.Runs {
			a.entries += run.Entries
		}
	}
	return a
}

// mergeState is how a table's merges stand. Changing it needs the store's mu.
type mergeState struct {
	running   int
	measuring bool
	added     amount  // folded since the last measurement began
	allowed   int64   // how many bytes that may be while garbage is measured or removed
	ratio     float64 // of stored to live bytes, as last measured; 0 after a full merge

	full *openFile // the first input of the full merge under way, if any
}

func (m *mergeState) startMeasuring(files []*openFile) {
	m.measuring, m.added, m.allowed = true, amount{}, sizeOf(files)/(2*measureShare)
}

// isOutrun reports whether folds have got ahead of the work that frees the disk.
func (m *mergeState) isOutrun() bool {
	return m.added.bytes > m.allowed && (m.measuring || m.running > 0 && m.ratio >= garbageRatio)
}

func (m *mergeState) measured(total, live int64) {
	m.measuring, m.ratio = false, float64(total)/float64(max(live, 1))
}

func (m *mergeState) ended(inputs []*openFile) {
	m.running--
	if m.full == inputs[0] {
		m.full, m.ratio = nil, 0
	}
}

// needsMeasuring passes over a table so small that its garbage is not worth a merge's syncs.
func (t *table) needsMeasuring(foldBytes int64) bool {
	m := &t.merges
	total := amount{}.plus(t.files...)
	hasChanged := m.added.bytes*measureShare >= total.bytes || m.added.entries*measureShare > total.entries
	return hasChanged && total.bytes > foldBytes/smallShare && !m.measuring && m.full == nil && m.ratio < garbageRatio && depthOf(t.files) > 1
}

// chooseMerge returns the files to merge now, if any, and marks them. The caller holds both locks.
func (t *table) chooseMerge() (inputs []*openFile) {
	m := &t.merges
	switch {
	case m.running == tableMerges || len(t.files) == 0 || t.files[len(t.files)-1].kind == partsFile:
	case m.full != nil || m.ratio < garbageRatio:
		inputs = chooseTier(t.idleFiles())
	case m.running == 0 && !m.measuring:
		inputs = t.files
		m.full = inputs[0]
	}
	if len(inputs) > 0 {
		m.running++
	}
	for _, f := range inputs {
		f.merging = true
	}
	return inputs
}

// idleFiles returns those that are newer than any that is being merged.
func (t *table) idleFiles() []*openFile {
	start := len(t.files)
	for start > 0 && !t.files[start-1].merging {
		start--
	}
	return t.files[start:]
}

// chooseTier returns as many of the newest files as make a tier, or none.
func chooseTier(files []*openFile) (tier []*openFile) {
	var runs int
	var size, largest int64
	for i := len(files) - 1; i >= 0; i-- {
		depth := depthOf(files[i : i+1])
		runs, size, largest = runs+depth, size+files[i].length, max(largest, files[i].length/int64(depth))
		if runs >= tierRuns && size >= tierSpread*largest {
			tier = files[i:]
		}
	}
	return tier
}

// depthOf adds up, over some files, the most runs that any shard has in each.
func depthOf(files []*openFile) (depth int) {
	for _, f := range files {
		most, streak := 1, 0
		for i, run := range f.sorted.Runs {
			if i > 0 && run.Shard != f.sorted.Runs[i-1].Shard {
				streak = 0
			}
			streak++
			most = max(most, streak)
		}
		depth += most
	}
	return depth
}

// awaitRoom holds a fold back while a table's merges are behind. Each wait is for a step
// of a long merge, for a sample, or for the shortest of several merges.
func (s *Store) awaitRoom(t *table) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for m := &t.merges; s.refusal() == nil; s.progress.Wait() {
		if !m.isOutrun() && (m.running == 0 || depthOf(t.idleFiles()) < idleRunsLimit) {
			return
		}
	}
}

// noteProgress lets folds add more, once a merge that they may be waiting for has written some bytes.
func (s *Store) noteProgress(m *merge, written int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if merges := &m.table.merges; merges.full == nil || merges.full == m.inputs[0] {
		merges.allowed += int64(written / arrivalShare)
		s.progress.Broadcast()
	}
}

// MergesAreOverdue reports whether a run should call AwaitMerges before it closes the store.
// Otherwise, runs that are always too short for their merges would let the files grow without end.
func (s *Store) MergesAreOverdue() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tables.latest {
		if t.merges.ratio >= overdueRatio || t.merger != nil && depthOf(t.files) >= idleRunsLimit {
			return true
		}
	}
	return false
}
