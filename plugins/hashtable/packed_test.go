package hashtable

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins/tuple"
)

// checkPacking packs the distinct ones of the first n keys, and compares with the plain stored form.
func checkPacking(t *testing.T, all *Keys, n int) {
	t.Helper()
	var distinct Table
	distinct.Intern(all, tuple.Sequence(n), make([]uint32, n))
	keys, plain := distinct.Keys(), distinct.Keys().Encode(nil)
	packed, err := OpenPacked(slices.Clip(keys.EncodePacked(nil)))
	if err != nil {
		t.Fatalf("the keys %q: %v", plain, err)
	}
	var decoded Keys
	if err := packed.AppendTo(&decoded, keys.Len()); err != nil || !slices.Equal(decoded.Encode(nil), plain) || !slices.Equal(decoded.keys, keys.keys) {
		t.Fatalf("the keys %q came back as %q, %v", plain, decoded.Encode(nil), err)
	}
	ids := make([]uint32, all.Len())
	distinct.Find(all, tuple.Sequence(all.Len()), ids)
	for i, id := range ids {
		if got, err := packed.Index(all, uint32(i)); err != nil || uint32(got) != id {
			t.Fatalf("key %d of %q is at %d in %q, want %d: %v", i, all.Encode(nil), got, plain, int32(id), err)
		}
	}
}

func TestPackedKeysAreDecodedAndFound(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 4))
	for _, schema := range keySchemas {
		for range 50 {
			var keys Keys
			keys.Append(randomRows(r, schema, 60).Columns, 60)
			checkPacking(t, &keys, 1+r.IntN(30))
		}
	}
	for range 3000 {
		length, n, spread := r.IntN([]int{18, 140}[r.IntN(2)]), 1+r.IntN(20), r.IntN(3)
		shared := r.IntN(length + 1)
		var keys Keys
		for i := range n + 20 {
			if i == n { // Those that are only looked for may differ anywhere.
				shared, spread = 0, 1
			}
			content := []byte(strings.Repeat("\x00bcdefghi", 16)[:length+r.IntN(spread+1)])
			if len(content) > shared {
				content[shared+r.IntN(len(content)-shared)] = byte(r.IntN(3))
			}
			keys.keys = append(keys.keys, keys.makeKey(content))
		}
		checkPacking(t, &keys, n)
	}
}

func TestPackedForm(t *testing.T) {
	for texts, want := range map[string]string{
		"user-17 user-25": "\x05user-\x031725",
		"user-17 user-2":  "\x05user-\x00\x0317\x022",
		"ann":             "\x03ann\x01",
	} {
		var keys Keys
		for text := range strings.FieldsSeq(texts) {
			keys.keys = append(keys.keys, keys.makeKey([]byte(text)))
		}
		if got := string(keys.EncodePacked(nil)); got != want {
			t.Errorf("%s: got %q, want %q", texts, got, want)
		}
	}
}

func FuzzPacked(f *testing.F) {
	f.Add([]byte("\x05user-\x031725"), uint8(2))
	f.Add([]byte("\x00\x00\x04abc\x00\x14a key that is longer"), uint8(3))
	f.Fuzz(func(t *testing.T, stored []byte, n uint8) {
		packed, err := OpenPacked(stored)
		if err != nil {
			return
		}
		var keys Keys
		keys.keys = append(keys.keys, keys.makeKey(stored[:len(stored)/2]))
		_, _ = packed.Index(&keys, 0)
		if packed.AppendTo(&keys, int(n)) == nil {
			checkPacking(t, &keys, keys.Len())
		}
	})
}
