package unittest

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"tridentctl/plugins/tuple"
)

// floatDigits is how many digits of two floats must agree. The rest depend on the order of a sum.
const floatDigits = 12

// row is a tuple, or those fields of one that a test names.
type row []cell

type cell struct {
	name  string
	shown string // JSON
	value string // the same for two values that count as equal
}

func newCell(field tuple.Field, text []byte) cell {
	c := cell{name: field.Name, shown: string(text), value: string(text)}
	if text[0] == '"' || field.Type.Scalar().IsDecimal() {
		return c
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var tree any
	if decoder.Decode(&tree) == nil {
		if sorted, err := json.Marshal(roundNumbers(tree)); err == nil {
			c.value = string(sorted)
		}
	}
	return c
}

func roundNumbers(tree any) any {
	switch node := tree.(type) {
	case json.Number:
		x, err := node.Float64()
		if err != nil || x != 0 && !strings.ContainsAny(string(node), ".eE") {
			return node
		}
		x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', floatDigits, 64), 64)
		return x + 0 // which makes -0 into 0
	case []any:
		for i, item := range node {
			node[i] = roundNumbers(item)
		}
	case map[string]any:
		for name, member := range node {
			node[name] = roundNumbers(member)
		}
	}
	return tree
}

func rowsOf(schema tuple.Schema, chunk *tuple.Chunk) []row {
	rows := make([]row, chunk.Len)
	for i := range rows {
		for j, f := range schema {
			rows[i] = append(rows[i], newCell(f, chunk.Columns[j].FormatJSON(nil, i)))
		}
	}
	return rows
}

// value returns "" for a field that the row lacks.
func (r row) value(name string) string {
	if i := slices.IndexFunc(r, func(c cell) bool { return c.name == name }); i >= 0 {
		return r[i].value
	}
	return ""
}

// project returns r's values for the fields that another row has, as one text.
func (r row) project(like row) string {
	var text strings.Builder
	for _, c := range like {
		text.WriteString(r.value(c.name) + "\n")
	}
	return text.String()
}

// differences names the fields of r that have other values in got.
func (r row) differences(got row) (names []string) {
	for _, c := range r {
		if got.value(c.name) != c.value {
			names = append(names, c.name)
		}
	}
	return names
}

// String returns YAML that can be pasted into the test.
func (r row) String() string {
	entries := make([]string, len(r))
	for i, c := range r {
		if strings.ContainsAny(c.name, " ,:#[]{}\"'") {
			c.name = strconv.Quote(c.name)
		}
		entries[i] = c.name + ": " + c.shown
	}
	return "{" + strings.Join(entries, ", ") + "}"
}
