package aggregate

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"tridentctl/plugins/tuple"
)

const storedGroups = 2

// stored returns two groups; a quantile's first is a sketch.
func stored(t testing.TB, c call) []byte {
	rows := 6
	if c.name == "quantile" {
		rows = exactValues + 10
	}
	in := randomInput(rand.New(rand.NewPCG(1, 0)), c, rows, storedGroups, 0)
	clear(in.groups[3:])
	return in.whole(c.bind(t)).Encode(nil)
}

func TestDecodeRefusesEveryTruncation(t *testing.T) {
	for _, c := range everyCall() {
		src, aggregate := stored(t, c), c.bind(t)
		for end := range src {
			if _, err := aggregate.New().Decode(src[:end], storedGroups); err == nil {
				t.Fatalf("%s: accepted %d of %d bytes", c, end, len(src))
			}
		}
	}
}

func TestDecodeDoesNotTrustLengths(t *testing.T) {
	for _, c := range everyCall() {
		aggregate := c.bind(t)
		spent := allocatedBy(func() {
			for _, length := range []uint64{hyperLogLogTag, ddSketchTag, 1 << 30} {
				src := binary.AppendUvarint(nil, length)
				_, _ = aggregate.New().Decode(src, 1) // a valid count for some
				if _, err := aggregate.New().Decode(src, 1<<30); err == nil {
					t.Errorf("%s: found a billion groups in %x", c, src)
				}
			}
		})
		if spent > 32<<10 {
			t.Errorf("%s allocated %d bytes", c, spent)
		}
	}
}

func FuzzDecode(f *testing.F) {
	calls := everyCall()
	for i, c := range calls {
		f.Add(uint8(i), uint8(storedGroups), stored(f, c))
	}
	f.Fuzz(func(t *testing.T, which, count uint8, src []byte) {
		aggregate, n := calls[int(which)%len(calls)].bind(t), int(count)
		a := aggregate.New()
		if _, err := a.Decode(src, n); err != nil {
			return
		}
		before, after := results(aggregate, a, n), results(aggregate, reloaded(t, aggregate, a, n), n)
		for g := range n {
			if tuple.Compare(before, g, after, g) != 0 {
				t.Fatalf("group %d was %s, and %s when stored again", g, show(before, g), show(after, g))
			}
		}
		merged := aggregate.New()
		merged.Grow(1)
		merged.Merge(make([]uint32, n), a, tuple.Sequence(n))
		results(aggregate, merged, 1)
	})
}
