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
			read := make([]int64, 2)
			size := len(Append(nil, x))
			n, rest := ReadShort(read, append(Append(nil, x), bytes.Repeat([]byte{0xff}, 8)...))
			if size <= 8 && (n != 1 || read[0] != x || len(rest) != 8) || size > 8 && (n != 0 || len(rest) != size+8) {
				t.Fatalf("%d was read as %v, with %d bytes left", x, read[:n], len(rest))
			}
		}
	}
}
