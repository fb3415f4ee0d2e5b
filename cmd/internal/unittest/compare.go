package unittest

import (
	"fmt"
	"slices"
	"strings"
)

// mostShown bounds the rows of each kind in a difference.
const mostShown = 10

// matching pairs as many expected rows as can be with actual ones. Taking the first
// that fits would not do: {a: 1} could use up the only match for {a: 1, b: 2}.
type matching struct {
	fits  []*bucket // for each expected row
	owner []int     // for each actual row, its expected row or -1
	// search counts from 1. It moves on only after a success, since until then a dead end stays one.
	search int
}

// bucket is the actual rows that fit some expected ones.
type bucket struct {
	rows    []int
	taken   int // the rows before this one have owners
	visited int // the last search that came here
}

func newMatching(expected, actual []row) *matching {
	m := &matching{search: 1, owner: slices.Repeat([]int{-1}, len(actual))}
	indexes := map[string]map[string]*bucket{} // by the names of the fields, then by their values
	for _, want := range expected {
		names := ""
		for _, c := range want {
			names += c.name + "\x00"
		}
		if indexes[names] == nil {
			indexes[names] = index(actual, want)
		}
		m.fits = append(m.fits, indexes[names][want.project(want)])
	}
	return m
}

func index(rows []row, like row) map[string]*bucket {
	buckets := map[string]*bucket{}
	for i, r := range rows {
		key := r.project(like)
		if buckets[key] == nil {
			buckets[key] = &bucket{}
		}
		buckets[key].rows = append(buckets[key].rows, i)
	}
	return buckets
}

// place finds an expected row a match, moving others to theirs if it must.
func (m *matching) place(want int) bool {
	b := m.fits[want]
	if b == nil || b.visited == m.search {
		return false
	}
	for ; b.taken < len(b.rows); b.taken++ {
		if got := b.rows[b.taken]; m.owner[got] < 0 {
			m.owner[got] = want
			return true
		}
	}
	b.visited = m.search
	for _, got := range b.rows {
		if m.place(m.owner[got]) {
			m.owner[got] = want
			return true
		}
	}
	return false
}

// unmatched returns the rows of each side that have no partner in the other.
func unmatched(expected, actual []row) (missing, extra []row) {
	m := newMatching(expected, actual)
	for i, want := range expected {
		if m.place(i) {
			m.search++
		} else {
			missing = append(missing, want)
		}
	}
	for i, got := range actual {
		if m.owner[i] < 0 {
			extra = append(extra, got)
		}
	}
	return missing, extra
}

// compare returns the lines that show how rows differ, or none.
func compare(expected, actual []row) (lines []string) {
	missing, extra := unmatched(expected, actual)
	slices.SortFunc(extra, func(a, b row) int { return strings.Compare(a.String(), b.String()) })
	for _, want := range missing[:min(len(missing), mostShown)] {
		i := nearest(want, extra, len(missing) == 1 && len(extra) == 1)
		if i < 0 {
			lines = append(lines, "missing     "+want.String())
			continue
		}
		lines = append(lines, "expected    "+want.String(),
			fmt.Sprintf("but got     %s  # differs in %s", extra[i], strings.Join(want.differences(extra[i]), ", ")))
		extra = slices.Delete(extra, i, i+1)
	}
	if more := len(missing) - mostShown; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more missing", more))
	}
	for _, got := range extra[:min(len(extra), mostShown)] {
		lines = append(lines, "unexpected  "+got.String())
	}
	if more := len(extra) - mostShown; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more unexpected", more))
	}
	return lines
}

// nearest returns the row that want was most likely meant to be, or -1. Keys come first
// in a row, so unless there is no choice the first field must agree.
func nearest(want row, extra []row, noChoice bool) int {
	best, least := -1, len(want)+1
	for i, got := range extra {
		if n := len(want.differences(got)); n < least && (noChoice || got.value(want[0].name) == want[0].value) {
			best, least = i, n
		}
	}
	return best
}
