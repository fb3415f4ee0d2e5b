package rows

import (
	"bytes"
	"math/bits"
	"slices"

	"tridentctl/plugins/multiset"
)

// mostPrefixBytes is how far rows are sorted by their prefixes. Those that still tie are compared whole.
const mostPrefixBytes = 32

// sorter sorts changes as numbers, each made of a few bytes of a row and then the change's place.
// That is several times faster than comparing rows. No row may be a prefix of another.
type sorter struct {
	words []uint64
	spare []Change
}

// consolidate sorts one key's changes, adds up those of equal rows, and returns the ones
// that do not cancel out.
func (s *sorter) consolidate(changes []Change) []Change {
	if len(changes) == 1 {
		return changes
	}
	s.words = slices.Grow(s.words[:0], len(changes))
	if mayRepeat := s.sort(changes, s.words[:len(changes)], 0); !mayRepeat {
		return changes
	}
	net := changes[:0]
	for _, change := range changes {
		last := len(net) - 1
		if last < 0 || !bytes.Equal(net[last].Row, change.Row) {
			net = append(net, change)
		} else if net[last].Count += change.Count; net[last].Count == 0 {
			net = net[:last]
		}
	}
	return net
}

// sort takes rows that agree in their first depth bytes, and a word of room for each.
func (s *sorter) sort(changes []Change, words []uint64, depth int) (mayRepeat bool) {
	switch {
	case len(changes) == 2:
		order := compareRows(changes[0], changes[1])
		if order > 0 {
			changes[0], changes[1] = changes[1], changes[0]
		}
		return order == 0
	case depth >= len(changes[0].Row):
		return true
	case depth >= mostPrefixBytes:
		slices.SortFunc(changes, compareRows)
		return true
	}
	placeBytes := (bits.Len(uint(len(changes)-1)) + 7) / 8
	placeMask := uint64(1)<<(8*placeBytes) - 1
	for i := range changes {
		row := changes[i].Row
		words[i] = multiset.Prefix(row[min(depth, len(row)):])&^placeMask | uint64(i)
	}
	sortWords(words, 2*bits.Len(uint(len(words))))
	s.spare = append(s.spare[:0], changes...)
	for i, word := range words {
		changes[i] = s.spare[word&placeMask]
	}
	for start, end := 0, 0; start < len(words); start = end {
		for end < len(words) && words[end]^words[start] <= placeMask {
			end++
		}
		if end-start > 1 {
			mayRepeat = s.sort(changes[start:end], words[start:end], depth+8-placeBytes) || mayRepeat
		}
	}
	return mayRepeat
}

func compareRows(a, b Change) int { return bytes.Compare(a.Row, b.Row) }
