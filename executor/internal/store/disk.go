package store

// disk is the Disk of a table in a store that is open for writing.
type disk struct {
	store *Store
	table *table
	name  string
}

// Has reports whether anything durable is stored under a name.
func (s *Store) Has(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.tables.durable[name].isEmpty()
}

// Disk returns that of a table. If the store has the table, Options.Merger must have given
// its merger. Otherwise this call must come before the table's first part is appended.
func (s *Store) Disk(name string, merger Merger) Disk {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.tables.get(name)
	if t.merger == nil && t.isEmpty() {
		t = &table{merger: merger}
		s.tables.latest[name] = t
	}
	return disk{s, t, name}
}

// NextDisk returns the Disk that a table will have after its next EmptyKind section. It is
// empty until then.
func (s *Store) NextDisk(name string, merger Merger) Disk {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tables.next[name] = &table{merger: merger}
	return disk{s, s.tables.next[name], name}
}

// SortedBytes returns the size of all sorted files.
func (s *Store) SortedBytes() (size int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tables.latest {
		size += sizeOf(t.files)
	}
	return size
}

// LoggedBytes returns what a table's parts count for in LogBytes.
func (s *Store) LoggedBytes(name string) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tables.get(name).loggedBytes
}

func (d disk) Versions() Versions {
	d.store.mu.Lock()
	defer d.store.mu.Unlock()
	return d.table.versions
}

func (d disk) Runs() *TableSnapshot {
	s, t := d.store, d.table
	s.mu.Lock()
	defer s.mu.Unlock()
	view := &tableView{merger: t.merger, runs: t.runs, scratch: s.scratch}
	return view.snapshot(t.versions.Folded, s.holdFiles())
}

func (d disk) Snapshot() (*TableSnapshot, error) {
	s, t := d.store, d.table
	s.mu.Lock()
	isBehind := t.durableVersion < t.versions.Committed
	s.mu.Unlock()
	if isBehind {
		if err := s.enqueue(request{action: barrier}, 0).Wait(); err != nil {
			return nil, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files == nil {
		return nil, ErrClosed
	}
	return t.view(s.scratch).snapshot(t.durableVersion, s.holdFiles()), nil
}

func (d disk) Append(parts [][]byte) error {
	record := make(Record, len(parts))
	for i, part := range parts {
		record[i] = Section{Kind: PartKind, Name: d.name, Data: part}
	}
	return d.store.Append(record).Wait()
}

func (d disk) Fold() error {
	s := d.store
	target := d.Versions().Committed
	for d.Versions().Folded < target {
		s.mu.Lock()
		err, isDropped := s.refusal(), !s.tables.has(d.table)
		s.mu.Unlock()
		switch {
		case err != nil || isDropped:
			return err
		case s.options.Compact != nil:
			s.options.Compact()
		default:
			s.Compact(Checkpoint{})
		}
		if err := s.AwaitCompaction(); err != nil {
			return err
		}
	}
	return nil
}
