package updating

import (
	"iter"

	"tridentctl/plugins/multiset"
)

// The methods in this file implement multiset.Holder.

// usualMemberBytes is about the memory of a number in a multiset.Set.
const usualMemberBytes = 12

func (a *members) Size(g uint32) int { return a.groups[g].MemoryBytes() / usualMemberBytes }

func (a *members) EachMember(g uint32, visit func([]byte, int64) bool) { a.groups[g].All(visit) }

func (a *members) Fill(g uint32, all iter.Seq2[[]byte, int64]) error {
	var builder multiset.Builder
	for member, count := range all {
		builder.Add(member, count)
	}
	a.groups[g] = builder.Set()
	return nil
}

func (a *rankedMembers) Summary() multiset.Summary { return multiset.Summary{Place: a.place} }
func (*distinctCounter) Summary() multiset.Summary { return multiset.Summary{Distinct: true} }

func (a *distinctCounter) Fill(g uint32, all iter.Seq2[[]byte, int64]) error {
	err := a.members.Fill(g, all)
	for range a.groups[g].All {
		a.distinct[g]++
	}
	return err
}
