package multiset

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestEntriesAreAppendedAndTakenAsOneByOne(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	text := make([]byte, 400)
	for i := range text {
		text[i] = byte(r.Uint32())
	}
	for range 500 {
		var entries, plain Entries
		for range r.IntN(20) {
			member, count := text[r.IntN(100):][:r.IntN(1<<r.IntN(9))], []int64{1, 1, 1, -1, -1, 2, -2, 64, -1000}[r.IntN(9)]
			entries, plain = AppendEntry(entries, member, count), appendEntry(plain, member, count)
		}
		if !bytes.Equal(entries, plain) {
			t.Fatalf("got %x, want %x", entries, plain)
		}
		var got RowDecoder
		var wantCounts []int64
		got.Add(text[:3])
		most := r.IntN(8)
		rest, counts := got.AddSingles(entries, most, nil)
		for len(plain) > 0 && len(wantCounts) < most {
			member, count, after := plain.Cut()
			if count != 1 && count != -1 {
				break
			}
			plain, wantCounts = after, append(wantCounts, count)
			if i := len(wantCounts); i >= got.Len() || !bytes.Equal(got.bytes[got.next[i]:got.ends[i]], member) {
				t.Fatalf("member %d of %x is not added", i, entries)
			}
		}
		if !bytes.Equal(rest, plain) || !slices.Equal(counts, wantCounts) || got.Len() != 1+len(counts) {
			t.Fatalf("%x leaves %x and the counts %v", entries, rest, counts)
		}
	}
}
