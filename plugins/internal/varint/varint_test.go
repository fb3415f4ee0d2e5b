package varint

import (
	"bytes"
	"encoding/binary"
	"testing"
)

func TestAgreesWithTheStandardLibrary(t *testing.T) {
	var numbers []int64
	want := []byte("start")
	for shift := range 64 {
		for _, x := range []int64{1<<shift - 1, -1 << shift, 1 << shift, ^(1 << shift), 0} {
			if got := Append(nil, x); !bytes.Equal(got, binary.AppendVarint(nil, x)) {
				t.Fatalf("%d was written as %x", x, got)
			}
			numbers, want = append(numbers, x), binary.AppendVarint(want, x)
			if got := AppendAll([]byte("start"), numbers); !bytes.Equal(got, want) {
				t.Fatalf("the numbers up to %d were written as %x, want %x", x, got, want)
			}
		}
	}
}
