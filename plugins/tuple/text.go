package tuple

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"unicode/utf8"
)

// FormatPlain appends row i as a CSV cell or a table shows it: text as it is,
// nil as nothing, a time in RFC 3339 UTC, bytes in base64, a list as JSON.
func (v *Vector) FormatPlain(dst []byte, i int) []byte {
	switch {
	case v.IsNil(i):
		return dst
	case v.Type.IsList():
		return v.formatList(dst, i)
	default:
		return v.Type.properties().format(dst, v, i)
	}
}

// FormatJSON appends row i as a JSON value. A decimal is a number with all its places.
func (v *Vector) FormatJSON(dst []byte, i int) []byte {
	switch p := v.Type.properties(); {
	case v.IsNil(i):
		return append(dst, "null"...)
	case v.Type.IsList():
		return v.formatList(dst, i)
	case !p.quoted:
		return p.format(dst, v, i)
	case v.Type == String:
		return QuoteJSON(dst, v.Text(i))
	default:
		return append(p.format(append(dst, '"'), v, i), '"')
	}
}

func (v *Vector) formatList(dst []byte, i int) []byte {
	dst = append(dst, '[')
	for k := v.Spans[i].Start; k < v.Spans[i].End; k++ {
		if k > v.Spans[i].Start {
			dst = append(dst, ',')
		}
		dst = v.Elems.FormatJSON(dst, int(k))
	}
	return append(dst, ']')
}

// ParsePlain sets row i to the value that FormatPlain writes as text. After an error, which
// says what the text is not, the row's value has no meaning.
func (v *Vector) ParsePlain(i int, text []byte) error {
	v.clearNil(i)
	if !v.Type.IsList() {
		return v.Type.properties().parse(v, i, text)
	}
	v.Spans[i] = Span{}
	var items []json.RawMessage
	if json.Unmarshal(text, &items) != nil || items == nil {
		return errNotList
	}
	v.own()
	start := v.Elems.Len()
	for k, item := range items {
		v.Elems.AppendNil()
		if string(item) == "null" {
			continue
		}
		var unquoted string
		if v.Elems.Type != JSON && json.Unmarshal(item, &unquoted) == nil {
			item = []byte(unquoted)
		}
		if err := v.Elems.ParsePlain(start+k, item); err != nil {
			return fmt.Errorf("element %d: %w", k, err)
		}
	}
	v.Spans[i] = newSpan(start, v.Elems.Len())
	return nil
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
	const each, top = 0x0101010101010101, 0x8080808080808080
	var bits uint64
	rest := text
	for ; len(rest) >= 8; rest = rest[8:] {
		// An ASCII byte that is less than what is taken from it borrows, which sets its top bit.
		word := binary.LittleEndian.Uint64(rest)
		if ((word-' '*each)|(word^'"'*each-each)|(word^'\\'*each-each))&^word&top != 0 {
			return true
		}
		bits |= word
	}
	for _, c := range rest {
		if c < ' ' || c == '"' || c == '\\' {
			return true
		}
		bits |= uint64(c)
	}
	return bits&top != 0 && !utf8.Valid(text)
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
