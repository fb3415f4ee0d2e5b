package topology

import (
	"slices"

	"tridentctl/topology/expr"
)

// How each step that moves or overwrites fields carries event times.

func (s *Project) copied(_, field int) int  { return nth(s.Fields, field) }
func (s *Merge) copied(side, field int) int { return nth(s.Fields[side], field) }

func (s *Aggregate) copied(_, field int) int           { return nth(s.Key, field) }
func (s *PersistentAggregate) copied(_, field int) int { return nth(s.Key, field) }

func (s *Lookup) copied(_, field int) int { return unfetched(s.Fields, field) }
func (s *Scan) copied(_, field int) int   { return unfetched(s.Fields, field) }

func (s *Map) copied(_, field int) int {
	if field >= len(s.Fields) {
		return -1
	}
	return bareField(s.Fields[field])
}

func (s *Each) copied(_, field int) int {
	for _, a := range slices.Backward(s.Fields) {
		if a.Target == field {
			field = bareField(a.Value)
		}
	}
	return field
}

func (s *Explode) copied(_, field int) int {
	if field == s.Target {
		return -1
	}
	return field
}

func (s *Join) copied(side, field int) int {
	if field < len(s.Sides[side].Key) {
		return s.Sides[side].Key[field]
	}
	field -= len(s.Sides[side].Key)
	for _, earlier := range s.Sides[:side] {
		field -= len(earlier.Others)
	}
	return nth(s.Sides[side].Others, field)
}

func nth(positions []int, i int) int {
	if i < 0 || i >= len(positions) {
		return -1
	}
	return positions[i]
}

func bareField(p *expr.Program) int {
	if p != nil {
		if field, isBare := p.Field(); isBare {
			return field
		}
	}
	return -1
}

func unfetched(fetches []Fetch, field int) int {
	if slices.ContainsFunc(fetches, func(f Fetch) bool { return f.Target == field }) {
		return -1
	}
	return field
}
