package checkpoint

import (
	"maps"

	"tridentctl/executor/internal/store"
	"tridentctl/topology"
)

// Renames is what has become of a topology's names. Its ids have the names of today.
type Renames struct {
	// From has the name that each renamed thing had until now.
	From map[topology.ID]string
	// Conflicts has those that hold something of their own, as does what their `was` names.
	Conflicts map[topology.ID]bool
	// Holders has all that hold positions, deliveries or rows, whether the topology has them or not.
	Holders map[topology.ID]bool
	// Record stores the new names.
	Record store.Record
}

// renamer gives each declaration its stored name. Its sets have stored names.
type renamer struct {
	Renames
	names   Names
	known   map[topology.ID]bool // the store has at least a signature of it
	holds   map[topology.ID]bool
	claimed map[topology.ID]bool // by a declaration
}

// Rename gives the declarations their stored names. Has reports whether a table has parts.
func (m *Metadata) Rename(declarations []topology.Declaration, has func(table string) bool) Renames {
	r := m.rename(declarations, has)
	m.names = r.names
	return r.Renames
}

// GuessNames returns the names that Rename is likely to give, while records are still to come.
func (m *Metadata) GuessNames(declarations []topology.Declaration) Names {
	return m.rename(declarations, func(table string) bool { return m.signatures[table].InUse }).names
}

func (m *Metadata) rename(declarations []topology.Declaration, has func(table string) bool) *renamer {
	type set = map[topology.ID]bool
	r := &renamer{
		Renames: Renames{From: map[topology.ID]string{}, Conflicts: set{}, Holders: set{}},
		names:   Names{maps.Clone(m.names.stored), maps.Clone(m.names.current)}, known: set{}, holds: set{}, claimed: set{},
	}
	r.survey(m, has)
	for _, d := range declarations {
		if own, _ := r.names.lookUp(d.ID); own.isCurrent {
			r.claimed[withName(d.ID, own.name)] = true
		}
	}
	// A name that is current has the first claim, and one that was in use earlier the next.
	settled := set{}
	for _, takeOver := range []func(topology.Declaration) bool{r.takeOverCurrent, r.takeOverFormer, r.takeBack, r.keep} {
		for _, d := range declarations {
			settled[d.ID] = settled[d.ID] || takeOver(d)
		}
	}
	for stored := range r.holds {
		if name, isNamed := r.names.currentName(stored); isNamed {
			r.Holders[withName(stored, name)] = true
		}
	}
	return r
}

func (r *renamer) survey(m *Metadata, has func(table string) bool) {
	for table := range m.signatures {
		r.known[OwnerOf(table)] = true
		if has(table) {
			r.holds[OwnerOf(table)] = true
		}
	}
	for name, s := range m.spouts {
		if s.Txid > 0 {
			r.holds[SpoutID(name)] = true
		}
	}
	for name, s := range m.sinks {
		if s.Delivered > 0 || len(s.Pending) > 0 || s.Backlog.Exists {
			r.holds[SinkID(name)] = true
		}
	}
	maps.Copy(r.known, r.holds)
}

func (r *renamer) takeOverCurrent(d topology.Declaration) bool {
	old, _ := r.names.lookUp(withName(d.ID, d.Was))
	return d.Was != "" && old.isCurrent && r.takeOver(d.ID, old)
}

// takeOverFormer is for a `was` that names what has been renamed since, as when a version of the file is skipped.
func (r *renamer) takeOverFormer(d topology.Declaration) bool {
	old, found := r.names.lookUp(withName(d.ID, d.Was))
	return d.Was != "" && found && !old.isCurrent && r.takeOver(d.ID, old)
}

// takeBack is for a rename that is undone.
func (r *renamer) takeBack(d topology.Declaration) bool {
	old, found := r.names.lookUp(d.ID)
	return found && !old.isCurrent && r.takeOver(d.ID, old)
}

// takeOver gives an id another stored name, unless it has more to lose than to gain.
func (r *renamer) takeOver(id topology.ID, old storedName) bool {
	own, _ := r.names.lookUp(id)
	ours, theirs := withName(id, own.name), withName(id, old.name)
	_, isRecorded := r.names.stored[id]
	switch {
	case r.claimed[theirs], len(r.known) == 0:
		return false
	case own.isCurrent && r.holds[ours]:
		if old.isCurrent && r.holds[theirs] {
			r.Conflicts[id] = true
		}
		return false
	case own.isCurrent && (isRecorded || r.known[ours]) && !r.holds[theirs]:
		return false
	}
	if from, isNamed := r.names.currentName(theirs); isNamed {
		r.From[id] = from
		r.set(withName(id, from), storedName{old.name, false})
	}
	r.set(id, storedName{old.name, true})
	r.claimed[theirs] = true
	return true
}

// keep leaves a declaration its stored name, or gives it a new one if its own is taken.
func (r *renamer) keep(d topology.Declaration) bool {
	if own, _ := r.names.lookUp(d.ID); !own.isCurrent {
		taken := maps.Clone(r.known)
		maps.Copy(taken, r.claimed)
		r.set(d.ID, storedName{r.names.freeName(d.ID, taken), true})
	}
	return true
}

func (r *renamer) set(id topology.ID, to storedName) {
	r.names.set(id, to)
	r.Record = append(r.Record, nameSection(id, to))
}
