package checkpoint

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tridentctl/executor/internal/store"
	"tridentctl/topology"
)

// Names gives the stored name of each spout, state, stream and sink. That is the name which it
// first had, so a rename moves nothing, in the store or in another system. With no entry, a name
// stands for itself. The zero value has none.
type Names struct {
	stored  map[topology.ID]storedName // by current or former name
	current map[topology.ID]string     // by stored name
}

type storedName struct {
	name      string
	isCurrent bool // unset if the thing has since been renamed
}

func newNames() Names { return Names{map[topology.ID]storedName{}, map[topology.ID]string{}} }

// SpoutID returns the id of a spout.
func SpoutID(name string) topology.ID { return topology.ID{Kind: "spout", Name: name} }

// SinkID returns the id of a sink.
func SinkID(name string) topology.ID { return topology.ID{Kind: "sink", Name: name} }

// OwnerOf returns the spout, state, stream or sink in the name of a table or a signature.
func OwnerOf(table string) topology.ID {
	_, owner, _ := cutOwner(table)
	return owner
}

// cutOwner takes apart a name such as `settings of stream "totals", window`.
func cutOwner(table string) (before string, owner topology.ID, after string) {
	first, last := strings.Index(table, ` "`), strings.LastIndex(table, `"`)
	if first < 0 || last < first+2 {
		return table, owner, ""
	}
	start := strings.LastIndex(table[:first], " ") + 1
	return table[:start], topology.ID{Kind: table[start:first], Name: table[first+2 : last]}, table[last+1:]
}

func withName(id topology.ID, name string) topology.ID { return topology.ID{Kind: id.Kind, Name: name} }

func (n Names) set(id topology.ID, to storedName) {
	if old := withName(id, n.stored[id].name); n.current[old] == id.Name {
		delete(n.current, old)
	}
	n.stored[id] = to
	if to.isCurrent {
		n.current[withName(id, to.name)] = id.Name
	}
}

// lookUp returns the entry that a name has, or would have by standing for itself.
func (n Names) lookUp(id topology.ID) (_ storedName, found bool) {
	if stored, found := n.stored[id]; found {
		return stored, true
	}
	if _, isTaken := n.current[id]; isTaken {
		return storedName{}, false
	}
	return storedName{id.Name, true}, true
}

// Stored returns the stored name for a current one.
func (n Names) Stored(id topology.ID) string {
	if stored, _ := n.lookUp(id); stored.isCurrent {
		return stored.name
	}
	return n.freeName(id, nil)
}

// freeName returns a stored name that nothing has, and that is not among some others.
func (n Names) freeName(id topology.ID, others map[topology.ID]bool) string {
	free := id
	for number := 2; n.current[free] != "" || others[free]; number++ {
		free.Name = fmt.Sprintf("%s#%d", id.Name, number)
	}
	return free.Name
}

// currentName returns what a stored name stands for. There is none if that name went to something else.
func (n Names) currentName(stored topology.ID) (_ string, isNamed bool) {
	if name, found := n.current[stored]; found {
		return name, true
	}
	_, isTaken := n.stored[stored]
	return stored.Name, !isTaken
}

// StoredTable returns the stored name of a table or a signature.
func (n Names) StoredTable(table string) string {
	if len(n.stored) == 0 {
		return table
	}
	before, owner, after := cutOwner(table)
	return before + withName(owner, n.Stored(owner)).String() + after
}

func (n Names) currentTable(stored string) (_ string, isNamed bool) {
	if len(n.stored) == 0 {
		return stored, true
	}
	before, owner, after := cutOwner(stored)
	name, isNamed := n.currentName(owner)
	return before + withName(owner, name).String() + after, isNamed
}

// currentNames returns the sorted names of those of a kind that are wanted.
func currentNames[T any](n Names, kind string, byStoredName map[string]T, isWanted func(T) bool) (names []string) {
	for stored, value := range byStoredName {
		if name, isNamed := n.currentName(topology.ID{Kind: kind, Name: stored}); isNamed && isWanted(value) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// translate returns a record with stored names, and leaves the given one as it is.
func (n Names) translate(record store.Record) store.Record {
	if len(n.stored) == 0 {
		return record
	}
	translated := slices.Clone(record)
	for i, s := range record {
		switch {
		case i > 0 && s.Kind == record[i-1].Kind && s.Name == record[i-1].Name:
			s.Name = translated[i-1].Name
		case s.Kind == positionsKind, s.Kind == batchMetaKind, s.Kind == endKind:
			s.Name = n.Stored(SpoutID(s.Name))
		case s.Kind == deliveryKind, s.Kind == PayloadKind, s.Kind == rejectionKind, s.Kind == receiptKind, s.Kind == backlogKind:
			s.Name = n.Stored(SinkID(s.Name))
		case s.Kind != nameKind:
			s.Name = n.StoredTable(s.Name)
		}
		translated[i] = s
	}
	return translated
}

func (n Names) sections() (record store.Record) {
	for _, id := range slices.SortedFunc(maps.Keys(n.stored), CompareIDs) {
		record = append(record, nameSection(id, n.stored[id]))
	}
	return record
}

// CompareIDs orders ids by kind and name.
func CompareIDs(a, b topology.ID) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
}

func nameSection(id topology.ID, stored storedName) store.Section {
	return store.Section{Kind: nameKind, Name: id.String(), Data: flagged(stored.isCurrent, stored.name)}
}
