package tuple

import (
	"bytes"
	"testing"
)

func FuzzEncodeEqualsEncodeValue(f *testing.F) {
	f.Add(int64(-1))
	f.Add(int64(0x5a3c96e1f00d4b27))
	f.Fuzz(func(t *testing.T, x int64) {
		v := NewVector(Int)
		for shift := range 64 {
			v.Ints = append(v.Ints, x>>shift, x<<shift, ^(x << shift), int64(uint64(x)>>shift))
		}
		texts := NewVector(String)
		for _, x := range v.Ints {
			texts.AppendText(bytes.Repeat([]byte{byte(x)}, int(byte(x))))
		}
		for _, column := range []*Vector{v, texts, v, texts} { // the second time with a nil
			var want []byte
			for i := range column.Len() {
				want = column.EncodeValue(want, i)
			}
			if got := column.Encode(nil); !bytes.Equal(got, want) {
				t.Fatalf("got %x, want %x", got, want)
			}
			column.AppendNil()
		}
	})
}
