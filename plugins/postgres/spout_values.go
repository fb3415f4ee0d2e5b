package postgres

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"slices"

	"tridentctl/plugins/decimal"
	"tridentctl/plugins/tuple"
)

// converter turns the server's text for a value into the text that a field reads.
type converter func(text []byte) []byte

// converterFor returns nil if the field reads the column's text as it is.
func converterFor(c column, field tuple.Type) converter {
	wantsJSON := field == tuple.JSON || field.IsList()
	switch {
	case c.category == boolCategory:
		return spellBool
	case c.base == "bpchar": // the padding is no part of the value
		return func(text []byte) []byte { return bytes.TrimRight(text, " ") }
	case c.base == "bytea" && field == tuple.Bytes:
		return hexToBase64
	case c.base == "money":
		return func(text []byte) []byte { return moneyToNumber(text, c.moneyPlaces) }
	case c.category == arrayCategory && wantsJSON:
		return func(text []byte) []byte { return arrayToJSON(text, c.element) }
	}
	return nil
}

// moneyToNumber takes money as the session asks for it, with lc_monetary=C. That has
// two places whatever the currency, as in -$1,234.50, so the point is put where it belongs.
func moneyToNumber(text []byte, places int) []byte {
	digits := slices.DeleteFunc(slices.Clone(text), func(c byte) bool { return c == '$' || c == ',' || c == '.' })
	units, err := decimal.Parse(digits, 0)
	if err != nil {
		return text
	}
	return units.Format(nil, places)
}

// hexToBase64 takes a bytea as the session asks for it, with bytea_output=hex.
func hexToBase64(text []byte) []byte {
	raw, _ := hex.AppendDecode(nil, bytes.TrimPrefix(text, []byte(`\x`)))
	return base64.StdEncoding.AppendEncode([]byte{}, raw)
}

var trueText, falseText = []byte("true"), []byte("false")

func spellBool(text []byte) []byte {
	if string(text) == "t" {
		return trueText
	}
	return falseText
}

// arrayToJSON rewrites an array, as the server writes it, as to_json would.
func arrayToJSON(text []byte, elementType string) []byte {
	if len(text) > 0 && text[0] == '[' { // bounds, as in [0:1]={a,b}
		_, text, _ = bytes.Cut(text, []byte("="))
	}
	delimiter := byte(',')
	if elementType == "box" {
		delimiter = ';'
	}
	var out []byte
	for len(text) > 0 {
		switch text[0] {
		case '{':
			out, text = append(out, '['), text[1:]
		case '}':
			out, text = append(out, ']'), text[1:]
		case delimiter:
			out, text = append(out, ','), text[1:]
		default:
			var element []byte
			element, text = cutElement(text, delimiter)
			out = appendElement(out, element, elementType)
		}
	}
	return out
}

// cutElement returns the first element of an array's text, or nil for NULL.
func cutElement(text []byte, delimiter byte) (element, rest []byte) {
	if text[0] != '"' {
		end := 1
		for end < len(text) && text[end] != delimiter && text[end] != '}' {
			end++
		}
		if string(text[:end]) == "NULL" {
			return nil, text[end:]
		}
		return text[:end], text[end:]
	}
	element = []byte{}
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			return element, text[i+1:]
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		element = append(element, text[i])
	}
	return element, nil
}

func appendElement(dst, element []byte, elementType string) []byte {
	if element == nil {
		return append(dst, "null"...)
	}
	switch elementType {
	case "boolean":
		return append(dst, spellBool(element)...)
	case "json", "jsonb", "smallint", "integer", "bigint", "real", "double precision", "numeric":
		if json.Valid(element) { // NaN and Infinity become strings
			return append(dst, element...)
		}
	}
	return tuple.QuoteJSON(dst, element)
}
