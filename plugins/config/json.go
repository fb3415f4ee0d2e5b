package config

import (
	"bytes"
	"encoding/json"
	"strings"
)

// JSON returns a Raw value as compact JSON. A scalar without quotes that reads as a
// number or a truth value is one.
func (v Value) JSON() []byte { return v.appendJSON(nil) }

func (v Value) appendJSON(dst []byte) []byte {
	switch text := v.Text(); {
	case v.IsList():
		dst = append(dst, '[')
		for _, item := range v.Items() {
			dst = append(item.appendJSON(dst), ',')
		}
		return append(bytes.TrimSuffix(dst, []byte(",")), ']')
	case v.IsMap():
		dst = append(dst, '{')
		for _, e := range v.Entries() {
			dst = append(appendJSONString(dst, e.Key.Text()), ':')
			dst = append(e.Value.appendJSON(dst), ',')
		}
		return append(bytes.TrimSuffix(dst, []byte(",")), '}')
	case v.IsNull():
		return append(dst, "null"...)
	case !v.IsQuoted() && isJSONLiteral(text):
		return append(dst, strings.ToLower(text)...)
	default:
		return appendJSONString(dst, text)
	}
}

func appendJSONString(dst []byte, text string) []byte {
	quoted := bytes.NewBuffer(dst)
	encoder := json.NewEncoder(quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return bytes.TrimSuffix(quoted.Bytes(), []byte("\n"))
}

func isJSONLiteral(text string) bool {
	return strings.EqualFold(text, "true") || strings.EqualFold(text, "false") ||
		json.Valid([]byte(text)) && strings.ContainsAny(text[:1], "-0123456789")
}
