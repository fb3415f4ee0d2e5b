package postgres

import (
	"encoding/hex"
	"encoding/json"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"tridentctl/plugins/internal/remote"
	"tridentctl/plugins/tuple"
)

// Values travel as text, so the server reads each as whatever type its column has.

// appendValue appends a value that is not nil.
func appendValue(dst []byte, v *tuple.Vector, row int, to column) []byte {
	if to.category == arrayCategory && (v.Type.IsList() || v.Type == tuple.JSON) {
		return appendArray(dst, v.FormatJSON(nil, row), to.base == "json[]" || to.base == "jsonb[]")
	}
	if v.Type == tuple.Bytes && to.base == "bytea" {
		return hex.AppendEncode(append(dst, `\x`...), v.Text(row))
	}
	return v.FormatPlain(dst, row)
}

var elementEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// appendArray appends a JSON array as an array literal. Other JSON is left for the server to refuse.
func appendArray(dst, list []byte, ofJSON bool) []byte {
	var elements []json.RawMessage
	if json.Unmarshal(list, &elements) != nil {
		return tuple.QuoteJSON(dst, list)
	}
	dst = append(dst, '{')
	for i, element := range elements {
		if i > 0 {
			dst = append(dst, ',')
		}
		text := string(element)
		switch {
		case text == "null":
			dst = append(dst, "NULL"...)
			continue
		case ofJSON:
		case text[0] == '[':
			dst = appendArray(dst, element, false)
			continue
		case text[0] == '"':
			_ = json.Unmarshal(element, &text) // it has just been parsed
		}
		dst = append(append(append(dst, '"'), elementEscapes.Replace(text)...), '"')
	}
	return append(dst, '}')
}

// appendCopyRows appends rows in COPY's text format.
func appendCopyRows(dst []byte, values []*tuple.Vector, rows []int, to []column) []byte {
	var cell []byte
	for _, row := range rows {
		for i, v := range values {
			if remote.IsNil(v, row) {
				dst = append(dst, `\N`...)
			} else {
				cell = appendValue(cell[:0], v, row, to[i])
				dst = appendEscaped(dst, cell)
			}
			dst = append(dst, '\t')
		}
		dst[len(dst)-1] = '\n'
	}
	return dst
}

var copyEscapes = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r'}

func appendEscaped(dst, text []byte) []byte {
	for _, c := range text {
		if escape := copyEscapes[c]; escape != 0 {
			dst, c = append(dst, '\\'), escape
		}
		dst = append(dst, c)
	}
	return dst
}

// arrays returns the parameters of unnest: for each column, the text of these rows.
func arrays(values []*tuple.Vector, rows []int, to []column) []any {
	parameters := make([]any, len(values))
	var cell []byte
	for i, v := range values {
		texts := make(pgtype.FlatArray[pgtype.Text], len(rows))
		for k, row := range rows {
			if !remote.IsNil(v, row) {
				cell = appendValue(cell[:0], v, row, to[i])
				texts[k] = pgtype.Text{String: string(cell), Valid: true}
			}
		}
		parameters[i] = texts
	}
	return parameters
}
