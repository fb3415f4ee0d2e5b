package write

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"tridentctl/plugins/tuple"
)

func TestBoundsAreTheLeastAndTheGreatest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 300 {
		for kind, width := range map[tuple.Type]int{tuple.Int: 8, tuple.Float: 8, tuple.String: 0} {
			v := tuple.NewVector(kind)
			var values [][]byte
			for row := range 1 + random.IntN(40) {
				switch n := int64(random.Uint64()) >> random.IntN(64); kind {
				case tuple.Int:
					v.AppendInt(n)
				case tuple.Float:
					v.AppendFloat(float64(n))
				default:
					v.AppendText(append([]byte("aaaaaaaaaa")[:random.IntN(11)], "\x00b\xff"[random.IntN(3):]...))
				}
				values = append(values, appendValues(nil, v, row, row+1))
			}
			var b bounds
			for some := range slices.Chunk(values, 15) {
				b.add(kind, width, slices.Concat(some...))
			}
			if !bytes.Equal(b.least, slices.MinFunc(values, orderOf(kind))) || !bytes.Equal(b.greatest, slices.MaxFunc(values, orderOf(kind))) {
				t.Fatalf("%q has the bounds %q", values, b)
			}
		}
	}
}
