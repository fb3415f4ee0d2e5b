package rows

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"tridentctl/plugins/multiset"
)

// mostPrefixBytes is how far rows are sorted by their prefixes. Those that still tie are compared whole.
const mostPrefixBytes = 32

// sorter sorts rows as numbers, each made of a few bytes of a row and then its index.
// That is several times faster than comparing rows. No row may be a prefix of another.
type sorter struct {
	rows  encodedRows
	words []uint64
	spare []int
}

// consolidate sorts the places of one key's rows. It adds up the weights of equal rows, and adds
// to out those that do not cancel.
func (s *sorter) consolidate(places []int, out *Changes) {
	mayRepeat := false
	if len(places) > 1 {
		s.words = slices.Grow(s.words[:0], len(places))
		mayRepeat = s.sort(places, s.words[:len(places)], 0)
	}
	rows, part, count := s.rows, out.part, int64(0)
	for i, place := range places {
		row, weight := rows.at(place)
		count += weight
		if count == 0 || mayRepeat && i+1 < len(places) && bytes.Equal(row, rows.row(places[i+1])) {
			continue
		}
		part, count = multiset.AppendEntry(part, row, count), 0
		out.count++
	}
	out.part = part
}

// sort takes the places of rows that agree in their first depth bytes, and a word of room for each.
func (s *sorter) sort(places []int, words []uint64, depth int) (mayRepeat bool) {
	switch {
	case len(places) == 2:
		order := s.compare(places[0], places[1])
		if order > 0 {
			places[0], places[1] = places[1], places[0]
		}
		return order == 0
	case depth >= len(s.rows.row(places[0])):
		return true
	case depth >= mostPrefixBytes:
		slices.SortFunc(places, s.compare)
		return true
	}
	indexBytes := (bits.Len(uint(len(places)-1)) + 7) / 8
	indexMask := uint64(1)<<(8*indexBytes) - 1
	s.rows.listWords(words, places, depth, indexMask)
	sortWords(words, 2*bits.Len(uint(len(words))))
	s.spare = append(s.spare[:0], places...)
	if hasTie := permute(places, s.spare, words, indexMask); !hasTie {
		return false
	}
	for end := 1; end < len(words); end++ {
		start := end - 1
		for end < len(words) && words[end]^words[start] <= indexMask {
			end++
		}
		if end-start > 1 {
			mayRepeat = s.sort(places[start:end], words[start:end], depth+8-indexBytes) || mayRepeat
		}
	}
	return mayRepeat
}

// listWords gives each row a word of its bytes from a depth on, with its index in the bits of a mask.
func (e encodedRows) listWords(words []uint64, places []int, depth int, indexMask uint64) {
	words = words[:len(places)]
	for i, place := range places {
		if at := place + headerBytes + depth; at+8 <= len(e) && int(binary.LittleEndian.Uint64(e[place:])/2) >= depth+8 {
			words[i] = binary.BigEndian.Uint64(e[at:])&^indexMask | uint64(i)
			continue
		}
		row := e.row(place)
		words[i] = multiset.Prefix(row[min(depth, len(row)):])&^indexMask | uint64(i)
	}
}

// permute puts places in the order of the sorted words, and reports whether two of those differ only in their index.
func permute(places, unsorted []int, words []uint64, indexMask uint64) (hasTie bool) {
	places = places[:len(words)]
	previous, nearest := ^words[0], uint64(math.MaxUint64)
	for i, word := range words {
		places[i], nearest, previous = unsorted[word&indexMask], min(nearest, word^previous), word
	}
	return nearest <= indexMask
}

func (s *sorter) compare(a, b int) int { return bytes.Compare(s.rows.row(a), s.rows.row(b)) }
