package hashtable

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins/tuple"
)

func randomRows(r *rand.Rand, schema tuple.Schema, n int) *tuple.Chunk {
	chunk := tuple.NewChunk(schema)
	chunk.Len = n
	for _, column := range chunk.Columns {
		for range n {
			switch x := r.IntN(60); {
			case x == 0:
				column.AppendNil()
			case column.Type == tuple.String:
				column.AppendText([]byte(strings.Repeat("\x00ab"[x%3:][:1], r.IntN(40))))
			case column.Type == tuple.Float:
				column.AppendFloat(float64(x) / 4)
			default:
				column.AppendInt(int64(x-30) << r.IntN(58))
			}
		}
	}
	return chunk
}

var keySchemas = []tuple.Schema{
	{},
	{{Type: tuple.String}},
	{{Type: tuple.Int}},
	{{Type: tuple.Float}},
	{{Type: tuple.String}, {Type: tuple.String}},
	{{Type: tuple.Int}, {Type: tuple.String}},
}

func TestTableAgreesWithAMap(t *testing.T) {
	for seed, schema := range keySchemas {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		var table Table
		model, next := map[string]uint32{}, uint32(0)
		for range 20 {
			chunk := randomRows(r, schema, r.IntN(700))
			var keys Keys
			keys.Append(chunk.Columns, chunk.Len)
			found, ids := make([]uint32, chunk.Len), make([]uint32, chunk.Len)
			table.Find(&keys, tuple.Sequence(chunk.Len), found)
			table.Intern(&keys, tuple.Sequence(chunk.Len), ids)
			firstNew := next
			for i := range chunk.Len {
				text := string(chunk.FormatArray(nil, i))
				if _, known := model[text]; !known {
					model[text] = next
					next++
				}
				wantFound := model[text]
				if wantFound >= firstNew {
					wantFound = Missing
				}
				if ids[i] != model[text] || found[i] != wantFound {
					t.Fatalf("%v: key %s was found as %d and interned as %d, want %d and %d", schema, text, found[i], ids[i], wantFound, model[text])
				}
			}
			for i := 0; i < chunk.Len; i += 7 {
				table.Remove(ids[i])
				delete(model, string(chunk.FormatArray(nil, i)))
			}
			if live := table.Len() - table.Removed(); live != len(model) {
				t.Fatalf("%v: %d live keys, want %d", schema, live, len(model))
			}
		}
	}
}

func TestKeysSurviveStorage(t *testing.T) {
	for seed, schema := range keySchemas {
		chunk := randomRows(rand.New(rand.NewPCG(uint64(seed), 2)), schema, 500)
		var keys, decoded Keys
		keys.Append(chunk.Columns, chunk.Len)
		rest, err := decoded.Decode(append(keys.Encode(nil), "rest"...), chunk.Len)
		if err != nil || string(rest) != "rest" {
			t.Fatalf("%v: Decode left %q, %v", schema, rest, err)
		}
		got := tuple.NewChunk(schema)
		if err := decoded.Values(got.Columns, tuple.Sequence(chunk.Len)); err != nil {
			t.Fatal(err)
		}
		for i := range chunk.Len {
			if a, b := got.FormatArray(nil, i), chunk.FormatArray(nil, i); !slices.Equal(a, b) || decoded.Shard(i) != keys.Shard(i) {
				t.Fatalf("%v: key %s in shard %d came back as %s in shard %d", schema, b, keys.Shard(i), a, decoded.Shard(i))
			}
		}
	}
}

func checkFrontCoding(t *testing.T, keys *Keys) {
	t.Helper()
	for _, after := range []string{"", "more than sixteen bytes"} {
		var decoded Keys
		rest, err := decoded.DecodeFrontCoded(append(keys.EncodeFrontCoded(nil), after...), keys.Len())
		if err != nil || string(rest) != after || !slices.Equal(decoded.Encode(nil), keys.Encode(nil)) || !slices.Equal(decoded.keys, keys.keys) {
			t.Fatalf("the keys %q came back as %q, and left %q, %v", keys.Encode(nil), decoded.Encode(nil), rest, err)
		}
	}
}

func TestKeysSurviveFrontCoding(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 3))
	for _, schema := range keySchemas {
		var keys Keys
		keys.Append(randomRows(r, schema, 500).Columns, 500)
		checkFrontCoding(t, &keys)
	}
	var keys Keys
	for range 3000 {
		content := []byte(strings.Repeat("abcdefghijklmnopq", 6)[:1+r.IntN([]int{17, 100}[r.IntN(2)])])
		content[r.IntN(len(content))] = byte(r.IntN(2))
		keys.keys = append(keys.keys, keys.makeKey(content))
	}
	checkFrontCoding(t, &keys)
}

func TestFrontCodedForm(t *testing.T) {
	var keys Keys
	for _, text := range []string{"user-17", "https://example.com/docs/a", "user-2", "https://example.com/blog"} {
		keys.keys = append(keys.keys, keys.makeKey([]byte(text)))
	}
	if got, want := string(keys.EncodeFrontCoded(nil)), "\x07user-17\xff\x00\x1ahttps://example.com/docs/a\x512\xff\x14\x04blog"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNegativeZeroIsZero(t *testing.T) {
	var keys Keys
	keys.Append([]*tuple.Vector{{Type: tuple.Float, Floats: []float64{0, math.Copysign(0, -1)}}}, 2)
	var table Table
	table.Intern(&keys, tuple.Sequence(2), make([]uint32, 2))
	if table.Len() != 1 {
		t.Errorf("0 and -0 are %d keys, want 1", table.Len())
	}
}

func FuzzDecodeKeys(f *testing.F) {
	f.Add([]byte("\x04abc\x00\x14a key that is longer"), uint8(3))
	f.Add([]byte("\x02ab\x11c\xfe\xff\x00\x100123456789abcdef\xff\x10\x01g"), uint8(5))
	f.Fuzz(func(t *testing.T, stored []byte, n uint8) {
		var keys, again, frontCoded Keys
		if _, err := frontCoded.DecodeFrontCoded(stored, int(n)); err == nil {
			checkFrontCoding(t, &frontCoded)
		}
		if _, err := keys.Decode(stored, int(n)); err != nil {
			return
		}
		checkFrontCoding(t, &keys)
		encoded := keys.Encode(nil)
		if _, err := again.Decode(encoded, int(n)); err != nil || !slices.Equal(again.Encode(nil), encoded) {
			t.Errorf("keys from %q did not survive storage: %v", stored, err)
		}
	})
}

func BenchmarkIntern(b *testing.B) {
	for _, distinct := range []int{400, 100_000} {
		b.Run(fmt.Sprint(distinct), func(b *testing.B) {
			r := rand.New(rand.NewPCG(1, 1))
			column := tuple.NewVector(tuple.String)
			for range 1 << 20 {
				column.AppendText(fmt.Appendf(nil, "key-%d", r.IntN(distinct)))
			}
			var table Table
			var keys Keys
			ids := make([]uint32, tuple.ChunkRows)
			for start := 0; b.Loop(); start = (start + len(ids)) % column.Len() {
				window := column.Window(start, start+len(ids))
				keys.Reset()
				keys.Append([]*tuple.Vector{&window}, len(ids))
				table.Intern(&keys, tuple.Sequence(len(ids)), ids)
			}
		})
	}
}
