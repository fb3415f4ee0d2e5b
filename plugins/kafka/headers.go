package kafka

import (
	"encoding/binary"
	"strings"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

// headerPrefix starts the meta field of a header.
const headerPrefix = "header."

// Headers are kept as a record has them: a count, and each name and value after its length.

// findHeader returns the value of the last header with a name, or nil.
func findHeader(headers []byte, name string) (found []byte) {
	r := kbin.Reader{Src: headers}
	for count := r.Varint(); count > 0 && r.Ok(); count-- {
		if key, value := r.VarintBytes(), r.VarintBytes(); string(key) == name {
			found = value
		}
	}
	return found
}

func parseHeaders(headers []byte) (all []kgo.RecordHeader) {
	r := kbin.Reader{Src: headers}
	for count := r.Varint(); count > 0 && r.Ok(); count-- {
		all = append(all, kgo.RecordHeader{Key: r.VarintString(), Value: r.VarintBytes()})
	}
	return all
}

// appendHeaders appends a row's headers. One whose value is nil is left out.
func appendHeaders(dst []byte, names []string, values []*tuple.Vector, row int) []byte {
	isNil := func(v *tuple.Vector) bool { return v.Type == tuple.Nil || v.IsNil(row) }
	count := 0
	for _, v := range values {
		if !isNil(v) {
			count++
		}
	}
	dst = binary.AppendVarint(dst, int64(count))
	for i, v := range values {
		if !isNil(v) {
			dst = kbin.AppendVarintBytes(kbin.AppendVarintString(dst, names[i]), appendRaw(make([]byte, 0, 64), v, row))
		}
	}
	return dst
}

// appendRaw appends a value as a key or a header has it: bytes as they are, and any other as plain text.
func appendRaw(dst []byte, v *tuple.Vector, row int) []byte {
	if v.Type == tuple.Bytes {
		return append(dst, v.Text(row)...)
	}
	return v.FormatPlain(dst, row)
}

// offeredMeta returns the meta fields of a spout, with those of the headers that its fields name.
func offeredMeta(def config.Value) tuple.Schema {
	offered := append(tuple.Schema{}, metaFields...)
	for _, e := range def.Get("fields").Entries() {
		name := e.Value.Get("meta").Text()
		if len(name) > len(headerPrefix) && strings.HasPrefix(name, headerPrefix) && offered.Index(name) < 0 {
			offered = append(offered, tuple.Field{Name: name, Type: tuple.String})
		}
	}
	return offered
}

// metaUse is what a spout's fields read of keys and headers.
type metaUse struct {
	asText     []string // the meta fields that must be UTF-8
	hasHeaders bool
}

func readMetaUse(def config.Value) (use metaUse) {
	for _, e := range def.Get("fields").Entries() {
		name := e.Value.Get("meta").Text()
		isHeader := strings.HasPrefix(name, headerPrefix)
		if (isHeader || name == "key") && e.Value.Get("type").Text() != "bytes" {
			use.asText = append(use.asText, name)
		}
		use.hasHeaders = use.hasHeaders || isHeader
	}
	return use
}
