package tuple

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"time"
	"unicode/utf8"
)

// FormatPlain appends row i as a CSV cell or a table shows it: text as it is,
// nil as nothing, a time in RFC 3339 UTC, a list as JSON.
func (v *Vector) FormatPlain(dst []byte, i int) []byte {
	switch {
	case v.IsNil(i):
		return dst
	case v.Type.IsText():
		return append(dst, v.Text(i)...)
	case v.Type == Time:
		return time.Unix(0, v.Ints[i]).UTC().AppendFormat(dst, time.RFC3339Nano)
	default:
		return v.FormatJSON(dst, i)
	}
}

// FormatJSON appends row i as a JSON value.
func (v *Vector) FormatJSON(dst []byte, i int) []byte {
	if v.IsNil(i) {
		return append(dst, "null"...)
	}
	switch v.Type {
	case Nil:
		return append(dst, "null"...)
	case String:
		return QuoteJSON(dst, v.Text(i))
	case Int:
		return strconv.AppendInt(dst, v.Ints[i], 10)
	case Float:
		return formatFloat(dst, v.Floats[i])
	case Bool:
		return strconv.AppendBool(dst, v.Ints[i] != 0)
	case Time:
		return append(v.FormatPlain(append(dst, '"'), i), '"')
	case JSON:
		return append(dst, v.Text(i)...)
	}
	dst = append(dst, '[')
	for k := v.Spans[i].Start; k < v.Spans[i].End; k++ {
		if k > v.Spans[i].Start {
			dst = append(dst, ',')
		}
		dst = v.Elems.FormatJSON(dst, int(k))
	}
	return append(dst, ']')
}

// formatFloat gives the shortest exact form, with an exponent where JavaScript has one.
func formatFloat(dst []byte, x float64) []byte {
	if size := math.Abs(x); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(dst, x, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, x, 'f', -1, 64)
}

// QuoteJSON appends text as a JSON string.
func QuoteJSON(dst, text []byte) []byte {
	if !needsEscapes(text) {
		return append(append(append(dst, '"'), text...), '"')
	}
	quoted := bytes.NewBuffer(dst)
	encoder := json.NewEncoder(quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(string(text)) // a string always encodes
	return bytes.TrimSuffix(quoted.Bytes(), []byte("\n"))
}

func needsEscapes(text []byte) bool {
	var bits byte
	for _, c := range text {
		if c < ' ' || c == '"' || c == '\\' {
			return true
		}
		bits |= c
	}
	return bits >= utf8.RuneSelf && !utf8.Valid(text)
}

// FormatObject appends row i as a JSON object of the columns that c has.
func (c *Chunk) FormatObject(dst []byte, schema Schema, i int) []byte {
	dst = append(dst, '{')
	empty := len(dst)
	for k, field := range schema {
		if c.Columns[k] == nil {
			continue
		}
		if len(dst) > empty {
			dst = append(dst, ',')
		}
		dst = append(QuoteJSON(dst, []byte(field.Name)), ':')
		dst = c.Columns[k].FormatJSON(dst, i)
	}
	return append(dst, '}')
}

// FormatArray appends row i as a JSON array of its values.
func (c *Chunk) FormatArray(dst []byte, i int) []byte {
	dst = append(dst, '[')
	for k, column := range c.Columns {
		if k > 0 {
			dst = append(dst, ',')
		}
		dst = column.FormatJSON(dst, i)
	}
	return append(dst, ']')
}
