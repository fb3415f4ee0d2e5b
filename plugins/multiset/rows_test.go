package multiset

import (
	"bytes"
	"testing"

	"tridentctl/plugins/tuple"
)

// eachOrder tests each sample twice in a row, in both directions, with its nils and without, and each value alone.
func eachOrder(test func(o Order, v *tuple.Vector)) {
	for _, v := range samples() {
		for _, descending := range []bool{false, true} {
			o := Order{{0, descending}, {1, !descending}}
			test(o, v)
			if v.IsNil(v.Len() - 1) {
				plain := v.Window(0, v.Len()-1)
				plain.Nils = nil
				test(o, &plain)
			}
			for row := range v.Len() { // so that no other row decides how it is encoded
				test(o, new(v.Window(row, row+1)))
			}
		}
	}
}

func TestAChunkIsEncodedAndDecodedAsItsRowsAre(t *testing.T) {
	var encoder Encoder
	var decoder RowDecoder
	eachOrder(func(o Order, v *tuple.Vector) {
		columns := []*tuple.Vector{v, v}
		sizes, places, total := encoder.Measure(o, columns, v.Len()), make([]int, v.Len()), 0
		for row, size := range sizes {
			places[row], total = total, total+size+Overrun
		}
		encoded := make([]byte, total)
		encoder.Put(encoded, places)
		for row, end := range places {
			got, want := encoded[end-sizes[row]:end], o.AppendRow(nil, columns, row)
			if !bytes.Equal(got, want) {
				t.Fatalf("%s %d is %x, want %x", v.Type, row, got, want)
			}
			decoder.Add(got)
		}
		decoder.Add(o.NilRow())
		back := []*tuple.Vector{tuple.NewVector(v.Type), tuple.NewVector(v.Type)}
		if err := decoder.Decode(o, back); err != nil {
			t.Fatal(err)
		}
		for _, column := range back {
			for row := range v.Len() {
				if tuple.Compare(v, row, column, row) != 0 || !column.IsNil(v.Len()) {
					t.Fatalf("%s %d does not come back", v.Type, row)
				}
			}
		}
	})
}

func TestALowerPrefixMeansALesserMember(t *testing.T) {
	eachOrder(func(o Order, v *tuple.Vector) {
		columns := []*tuple.Vector{v, v}
		prefixes := o.AppendPrefixes(nil, columns, v.Len())
		for i := range prefixes {
			for j := range prefixes {
				if prefixes[i] < prefixes[j] && bytes.Compare(o.AppendRow(nil, columns, i), o.AppendRow(nil, columns, j)) >= 0 {
					t.Fatalf("%s %d and %d have the prefixes %x and %x", v.Type, i, j, prefixes[i], prefixes[j])
				}
			}
		}
	})
}

func FuzzRowDecoder(f *testing.F) {
	vectors := samples()
	for i, v := range vectors {
		member := AppendValue(nil, v, 3, i%2 == 0)
		f.Add(member, uint8(i), i%2 == 0)
		f.Add(member[:len(member)-1], uint8(i), i%2 == 0)
	}
	f.Fuzz(func(t *testing.T, member []byte, kind uint8, descending bool) {
		of, o := vectors[int(kind)%len(vectors)].Type, Order{{0, descending}}
		got, want := []*tuple.Vector{tuple.NewVector(of)}, []*tuple.Vector{tuple.NewVector(of)}
		var decoder RowDecoder
		decoder.Add(member)
		// The plain decoder also takes, in any place, the nil that only a list may have.
		if decoder.Decode(o, got) != nil || len(member) > 0 && member[0]^byte(o[0].mask()) == nilElement {
			return
		}
		if err := new(Decoder).Row(o, want, member); err != nil || !bytes.Equal(got[0].Encode(nil), want[0].Encode(nil)) {
			t.Fatalf("%x is decoded in two ways: %v", member, err)
		}
	})
}
