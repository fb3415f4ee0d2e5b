package format

import (
	"bytes"
	"encoding/json"
)

// Unfold returns a whole text with one record a line. Under jsonl, a text that is
// one JSON document gives its object, or the elements of its array. Any other is unchanged.
func (in *Input) Unfold(text []byte) []byte {
	document := bytes.TrimSpace(bytes.TrimPrefix(text, byteOrderMark))
	if in.format != formatJSONL || in.encoding != nil || len(document) == 0 {
		return text
	}
	isArray := document[0] == '['
	if !isArray && !bytes.ContainsAny(document, "\r\n") || !json.Valid(document) {
		return text
	}
	decoder := json.NewDecoder(bytes.NewReader(document))
	if isArray {
		if _, err := decoder.Token(); err != nil {
			return text
		}
	}
	var lines bytes.Buffer
	var record json.RawMessage
	for decoder.More() {
		if decoder.Decode(&record) != nil || json.Compact(&lines, record) != nil {
			return text
		}
		lines.WriteByte('\n')
	}
	return lines.Bytes()
}
