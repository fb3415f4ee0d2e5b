package bigarray

import (
	"slices"
	"testing"
)

func FuzzGrow(f *testing.F) {
	f.Add(uint16(0), uint16(0))
	f.Add(uint16(3), uint16(60000))
	f.Add(uint16(60000), uint16(1))
	f.Fuzz(func(t *testing.T, length, more uint16) {
		s := Make[uint64](int(length), int(length))
		for i := range s {
			s[i] = uint64(i) + 1
		}
		grown := Grow(s, int(more))
		Warm(grown, int(more))
		if !slices.Equal(grown, s) || !slices.Equal(grown[len(s):len(s)+int(more)], make([]uint64, more)) {
			t.Fatalf("growing %d elements by %d changed them, or added some that are not zero", length, more)
		}
	})
}
