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
		v.AppendNil()
		var want []byte
		for i := range v.Len() {
			want = v.EncodeValue(want, i)
		}
		if got := v.Encode(nil); !bytes.Equal(got, want) {
			t.Fatalf("got %x, want %x", got, want)
		}
	})
}
