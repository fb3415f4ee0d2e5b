package remote

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

var (
	keyed = Layout{tuple.Schema{{Name: "n", Type: tuple.Int}, {Name: "id", Type: tuple.String}}, []int{1}}
	plain = Layout{Fields: keyed.Fields}
)

// encode numbers ids from first. An empty id is nil.
func encode(t testing.TB, encoder plugins.Encoder, dst []byte, first int, ids ...string) (_ []byte, rejected []string) {
	tuples := tuple.NewChunk(keyed.Fields)
	for i, id := range ids {
		tuples.Len++
		tuples.Columns[0].AppendInt(int64(first + i))
		if tuples.Columns[1].AppendText([]byte(id)); id == "" {
			tuples.Columns[1].SetNil(i)
		}
	}
	dst, err := encoder(dst, tuples, func(row int, cause error) error {
		rejected = append(rejected, fmt.Sprint(row, " ", cause))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return dst, rejected
}

func mixedPayload(t testing.TB) [][]byte {
	first, _ := encode(t, keyed.Writes(nil), nil, 0, "a", "b", "a")
	first, _ = encode(t, keyed.Deletions(), first, 3, "b")
	second, _ := encode(t, keyed.Writes(nil), nil, 4, "c")
	second, _ = encode(t, plain.Writes(nil), second, 5, "a", "a", "")
	return [][]byte{first, nil, second}
}

func latest(payload [][]byte, size int) (visits []string, err error) {
	err = EachRows(payload, size, func(rows *Rows) error {
		shown := fmt.Appendf(nil, "%d:", rows.first)
		for _, row := range rows.Latest(0, rows.Len) {
			if shown = append(shown, ' '); rows.Deleted[row] {
				shown = append(shown, '-')
			}
			shown = rows.FormatArray(shown, row)
		}
		visits = append(visits, string(shown))
		return nil
	})
	return visits, err
}

func TestRowsComeInOrderAndTheLastOfAKeyWins(t *testing.T) {
	for size, want := range map[int][]string{
		1000: {`0: [2,"a"] -[3,"b"] [4,"c"]`, `5: [5,"a"] [6,"a"] [7,null]`},
		1:    {`0: [1,"b"] [2,"a"]`, `3: -[3,"b"]`, `4: [4,"c"]`, `5: [5,"a"] [6,"a"] [7,null]`},
	} {
		if got, err := latest(mixedPayload(t), size); err != nil || !slices.Equal(got, want) {
			t.Errorf("%d bytes at a time: got %q, %v", size, got, err)
		}
	}
}

func TestANilKeyIsRejectedBeforeTheCommit(t *testing.T) {
	for _, encoder := range []plugins.Encoder{keyed.Writes(nil), keyed.Deletions()} {
		payload, rejected := encode(t, encoder, nil, 0, "")
		if want := []string{`0 field "id" is in the key, and is nil`}; len(payload) > 0 || !slices.Equal(rejected, want) {
			t.Errorf("got %q, rejected %q", payload, rejected)
		}
	}
}

func TestTheStoredFormIsPinned(t *testing.T) {
	got, _ := encode(t, keyed.Deletions(), nil, 1, "x")
	if want := "\x02\x0a\x02\x02\x01n\x01\x02id\x01\x01\x01\x01\x02\x02x"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzEachRows(f *testing.F) {
	f.Add(slices.Concat(mixedPayload(f)...))
	f.Add([]byte(`{"made":"for a file"}`))
	f.Fuzz(func(t *testing.T, payload []byte) {
		if _, err := latest([][]byte{payload}, 16); err != nil && !errors.Is(err, errForeignPayload) {
			t.Fatal(err)
		}
	})
}
