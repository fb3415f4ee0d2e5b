package multiset

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"testing"

	"tridentctl/plugins/decimal"
	"tridentctl/plugins/tuple"
)

func samples() []*tuple.Vector {
	ints, floats, texts := tuple.NewVector(tuple.Int), tuple.NewVector(tuple.Float), tuple.NewVector(tuple.String)
	for _, x := range []int64{0, 1, 255, 256, 1 << 32, 1<<56 - 1, 1 << 56, math.MaxInt64} {
		ints.AppendInt(x)
		ints.AppendInt(^x)
	}
	for _, x := range []float64{0, math.SmallestNonzeroFloat64, 0.5, 1, 1e300, math.MaxFloat64} {
		floats.AppendFloat(x)
		floats.AppendFloat(-x)
	}
	for _, text := range []string{"", "\x00", "\x00\x00", "\x00\x01", "\x01", "a", "a\x00", "a\x00b", "ab", "é", "\xff", "\xff\xfe"} {
		texts.AppendText([]byte(text))
	}
	decimals := tuple.NewVector(tuple.DecimalOf(2))
	for _, shift := range []uint{0, 7, 8, 63, 64, 65, 72, 126} {
		x, _ := decimal.FromBig(new(big.Int).Lsh(big.NewInt(1), shift))
		less, _ := x.Add(decimal.FromInt(-1))
		decimals.Decimals = append(decimals.Decimals, x, x.Neg(), less, less.Neg())
	}
	vectors := []*tuple.Vector{ints, floats, texts, decimals}
	for i := 0; i < 8; i++ { // lists of those, and lists of lists
		elems := vectors[i]
		elems.AppendNil()
		lists := tuple.NewVector(tuple.ListOf(elems.Type))
		for k := range 30 {
			start := lists.Elems.Len()
			for n := range k % 4 {
				lists.Elems.AppendFrom(elems, (elems.Len()-1+k/8*(n+1))%elems.Len())
			}
			lists.AppendList(start)
		}
		vectors = append(vectors, lists)
	}
	return vectors
}

func TestMembersSortAsTheirValuesWithNilLast(t *testing.T) {
	for _, v := range samples() {
		for sign, descending := range map[int]bool{1: false, -1: true} {
			for i := range v.Len() {
				member, back := AppendValue(nil, v, i, descending), tuple.NewVector(v.Type)
				rest, err := new(Decoder).Value(back, append(member, 9), descending)
				if err != nil || len(rest) != 1 || tuple.Compare(v, i, back, 0) != 0 {
					t.Fatalf("%s %d does not come back from %x: %v", v.Type, i, member, err)
				}
				for j := range v.Len() {
					want := sign * cmp.Compare(tuple.Compare(v, i, v, j), 0)
					if v.IsNil(i) || v.IsNil(j) {
						want = -tuple.Compare(v, i, v, j)
					}
					if got := bytes.Compare(member, AppendValue(nil, v, j, descending)); got != want {
						t.Fatalf("%s %d and %d compare as %d, want %d (descending: %v)", v.Type, i, j, got, want, descending)
					}
				}
			}
		}
	}
}

func FuzzValue(f *testing.F) {
	vectors := samples()
	for i, v := range vectors {
		f.Add(AppendValue(nil, v, 3, i%2 == 0), uint8(i), i%2 == 0)
	}
	f.Fuzz(func(t *testing.T, member []byte, kind uint8, descending bool) {
		v := tuple.NewVector(vectors[int(kind)%len(vectors)].Type)
		if _, err := new(Decoder).Value(v, member, descending); err == nil && v.Len() != 1 {
			t.Fatalf("%x gave %d values", member, v.Len())
		}
	})
}
