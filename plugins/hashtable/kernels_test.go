package hashtable

import (
	"math/rand/v2"
	"slices"
	"testing"

	"tridentctl/plugins/tuple"
)

// keysOf makes a key of each three bytes. Some are long, and with collide those have few hashes.
func keysOf(data []byte, collide bool) *Keys {
	keys := new(Keys)
	for ; len(data) >= 3; data = data[3:] {
		k := keys.makeKey(append(make([]byte, data[0]%4*7), data[1], data[2]))
		if collide && k.hi >= longKey {
			k.lo %= 512
		}
		keys.keys = append(keys.keys, k)
	}
	return keys
}

func checkProbe(t *testing.T, data []byte, collide bool) {
	keys := keysOf(data, collide)
	var fast, plain Table
	for rows := range slices.Chunk(tuple.Sequence(keys.Len()), stride-1) {
		fast.reserve(len(rows))
		plain.reserve(len(rows))
		got, want := make([]uint32, len(rows)), make([]uint32, len(rows))
		for _, adds := range []bool{false, true} {
			fast.probe(keys, rows, got, adds)
			plain.probePlain(keys, rows, want, adds)
			if !slices.Equal(got, want) {
				t.Fatalf("adding %v, the ids from row %d are %v, want %v", adds, rows[0], got, want)
			}
		}
		fast.Remove(got[0])
		plain.Remove(got[0])
	}
	if !slices.Equal(fast.keys.keys, plain.keys.keys) || !slices.Equal(fast.keys.arena, plain.keys.arena) {
		t.Error("the tables hold different keys")
	}
}

func TestProbeAgreesWithItsPlainTwin(t *testing.T) {
	data := make([]byte, 3*60_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	checkProbe(t, data, false)
	checkProbe(t, data[:9000], true)
}

func FuzzProbe(f *testing.F) {
	f.Add([]byte("\x03ab\x00ab\x03ac\x03ab"), true)
	f.Fuzz(checkProbe)
}

func TestInlineTextsAgreesWithItsPlainTwin(t *testing.T) {
	text := []byte("\xffthe bytes of some keys, short and long")
	for start := range uint32(len(text)) {
		for end := start; end <= uint32(len(text)); end++ {
			spans, got, want := []tuple.Span{{End: 3}, {Start: start, End: end}, {}}, make([]key, 3), make([]key, 3)
			if inlineTexts(got, spans, text) != inlineTextsPlain(want, spans, text) || !slices.Equal(got, want) {
				t.Fatalf("the keys of %v are %v, want %v", spans, got, want)
			}
		}
	}
}
