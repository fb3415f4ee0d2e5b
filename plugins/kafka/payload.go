package kafka

import (
	"encoding/binary"
	"errors"
	"slices"
)

// A payload is stored. It is a run of items, each a big-endian 32-bit length and then the
// bytes, or nullLength alone. A message is its key and then its value. Two other lengths are
// marks, which come before a message and say what the one item after them is.
const (
	nullLength = 1<<32 - 1 - iota
	// headersMark comes before the headers of the next message.
	headersMark
	// schemaMark comes before a schemaregistry.Schema as JSON, which is that of all later
	// values. Their frames get its id when they are delivered.
	schemaMark
)

var errBadPayload = errors.New("the pending output of this sink was made for another type of sink; put the sink back as it was for one run")

// startItem appends room for a length, which endItem fills in.
func startItem(dst []byte) []byte { return append(dst, 0, 0, 0, 0) }

// endItem completes the item that was started when dst had the given length.
func endItem(dst []byte, start int) []byte {
	binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}

// message is one row of a delivery. Any part may be nil.
type message struct{ key, value, headers, schema []byte }

// size includes about what a record's header takes, so it is never 0.
func (m message) size() int { return len(m.key) + len(m.value) + len(m.headers) + 8 }

// decodePayload copies what it reads: after a failure the client may still be looking at it.
func decodePayload(parts [][]byte) ([]message, error) {
	var messages []message
	var next message
	for r := (payloadReader{rest: slices.Concat(parts...)}); len(r.rest) > 0; {
		switch length := r.length(); length {
		case headersMark:
			next.headers = r.item(r.length())
		case schemaMark:
			next.schema = r.item(r.length())
		default:
			next.key = r.item(length)
			next.value = r.item(r.length())
			messages, next.headers = append(messages, next), nil
		}
		if r.isBad {
			return nil, errBadPayload
		}
	}
	return messages, nil
}

type payloadReader struct {
	rest  []byte
	isBad bool
}

func (r *payloadReader) length() uint32 {
	if text := r.item(4); text != nil {
		return binary.BigEndian.Uint32(text)
	}
	return nullLength
}

func (r *payloadReader) item(length uint32) (text []byte) {
	switch {
	case length == nullLength:
	case uint64(length) > uint64(len(r.rest)):
		r.isBad = true
	default:
		text, r.rest = r.rest[:length], r.rest[length:]
	}
	return text
}
