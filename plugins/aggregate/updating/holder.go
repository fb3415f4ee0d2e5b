package updating

import "tridentctl/plugins/multiset"

// The methods in this file implement multiset.Holder.

// usualMemberBytes is about the memory of a number in a multiset.Set.
const usualMemberBytes = 12

func (a *members) Size(g uint32) int { return a.groups[g].MemoryBytes() / usualMemberBytes }

func (a *members) EachMember(g uint32, visit func([]byte, int64) bool) { a.groups[g].All(visit) }

func (a *rankedMembers) Summary() multiset.Summary { return multiset.Summary{Place: a.place} }

func (a *rankedMembers) AddMember(g uint32, member []byte, count int64) error {
	a.groups[g].Add(member, count)
	return nil
}

func (*distinctCounter) Summary() multiset.Summary { return multiset.Summary{Distinct: true} }

func (a *distinctCounter) AddMember(g uint32, member []byte, count int64) error {
	a.add(g, member, count)
	return nil
}
