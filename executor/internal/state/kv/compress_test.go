package kv

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestAPartComesBackFromCompressionIfThatHalvesIt(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, noise := range []int{0, 1000, 3000, 9000} {
		part := append([]byte{1, 63}, make([]byte, 10_000)...)
		for i := range noise {
			part[2+i] = byte(r.Uint32())
		}
		compressed, isWorth := Compress([]byte("before"), part)
		compressed, hasStart := bytes.CutPrefix(compressed, []byte("before"))
		if isWorth != (noise < 5000) || !hasStart || isWorth != (len(compressed) > 0) {
			t.Fatalf("%d random bytes give %d, and %v", noise, len(compressed), isWorth)
		}
		if !isWorth {
			continue
		}
		buffer := []byte("other")
		back, err := Expand(&buffer, compressed)
		if header, _ := headerOf(compressed); err != nil || !bytes.Equal(back, part) || header != (Header{Tag: 1, Shard: 63}) {
			t.Errorf("with %d random bytes, the part does not come back: %v", noise, err)
		}
		if _, err := Expand(&buffer, compressed[:len(compressed)*9/10]); err == nil {
			t.Errorf("with %d random bytes, a short part is taken", noise)
		}
	}
}
