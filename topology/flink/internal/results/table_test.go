package results

import (
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins/tuple"
)

func TestColumnNames(t *testing.T) {
	long := strings.Repeat("x", 64)
	var fields tuple.Schema
	for _, name := range []string{"Order", "order", "order_", "A b", "a_b", "1st", "é", "ü", "xmin", KeyColumn, long, long + "y", long[1:]} {
		fields = append(fields, tuple.Field{Name: name})
	}
	want := []string{"order_2", "order_3", "order_", "a_b_", "a_b", "_1st", "_", "__", "xmin_", KeyColumn + "_", long[:55], long[:55] + "_", long[1:]}
	if got := columnNames(fields); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestObjectNamesStayApart(t *testing.T) {
	long, seen := strings.Repeat("x", 63), map[string]bool{}
	for _, wanted := range []string{"a_b", "A_b", "a b", `a"b`, "a:b", "a?b", "a'b", long, long + "1", long + "2"} {
		got := strings.Trim(objectName(wanted), `"`)
		if seen[got] || len(got) > longestName || strings.ContainsAny(got, `"':?`) {
			t.Errorf("%q becomes %q", wanted, got)
		}
		seen[got] = true
	}
}

func TestKeysStayApart(t *testing.T) {
	keys := tuple.NewChunk(tuple.Schema{{Name: "a", Type: tuple.String}, {Name: "b", Type: tuple.String}})
	texts := []string{"", "-", "0:", "1:a", "a", "\x00", "\x01", "\x010"}
	for a := range len(texts) + 1 { // the last stands for nil
		for b := range len(texts) + 1 {
			keys.AppendNilRow()
			for column, i := range []int{a, b} {
				if i < len(texts) {
					keys.Columns[column].SetText(keys.Len-1, []byte(texts[i]))
				}
			}
		}
	}
	digests, _ := KeyDigests(keys)
	if distinct := len(slices.Compact(slices.Sorted(slices.Values(digests)))); distinct != keys.Len {
		t.Errorf("%d keys have %d digests", keys.Len, distinct)
	}
	for _, text := range texts {
		if got := string(UnescapeString([]byte(escaper.Replace(text)))); got != text {
			t.Errorf("%q comes back as %q", text, got)
		}
	}
}
