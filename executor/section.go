package executor

import (
	"bytes"
	"encoding/binary"
	"errors"

	"tridentctl/executor/internal/store"
	"tridentctl/plugins"
)

// The kinds of section in a stored record. Below, a number is a uvarint, and bytes
// are a number that gives their length, then themselves.
const (
	// Named after a spout: the txid, then for each moved partition its id (bytes) and
	// either 0 for "forget it", or 1 and its position (bytes).
	positionsKind = 'P'
	// Named after a spout: the txid, then for each partition of the batch what
	// positionsKind has, its task (number) and where it started (bytes). It replaces
	// the cuts of that txid and of later ones.
	cutKind = 'C'
	// Named after a holder: 1 if the topology has it and 0 if not, then its signature.
	signatureKind = 'T'
	// Named after a holder: a part of its contents, or of a change to them.
	contentsKind = 'D'
	// Named after a sink: the number of a delivery that it is owed.
	deliveryKind = 'N'
	// Named after a sink: a part of its last delivery.
	payloadKind = 'O'
	// Named after a sink: a delivery's number, and that of a row which on_error has dealt with.
	refusalKind = 'X'
	// Named after a sink: the number of the last delivery that arrived, and its receipt (bytes).
	receiptKind = 'A'
)

var errMalformedSection = errors.New("its bytes are malformed")

// move is a partition's step in one batch.
type move struct {
	partition string
	from, to  plugins.Position
	task      int
	forget    bool
}

// cut is the input that a partitioned spout gave a txid.
type cut struct {
	txid  uint64
	moves []move
}

func appendBytes[T ~string | ~[]byte](dst []byte, value T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(value))), value...)
}

func (m move) appendTo(dst []byte) []byte {
	dst = appendBytes(dst, m.partition)
	if m.forget {
		return append(dst, 0)
	}
	return appendBytes(append(dst, 1), m.to)
}

func positionsSection(spout string, txid uint64, moves []move) store.Section {
	data := binary.AppendUvarint(nil, txid)
	for _, m := range moves {
		data = m.appendTo(data)
	}
	return store.Section{Kind: positionsKind, Name: spout, Data: data}
}

func cutSection(spout string, c cut) store.Section {
	data := binary.AppendUvarint(nil, c.txid)
	for _, m := range c.moves {
		data = appendBytes(binary.AppendUvarint(m.appendTo(data), uint64(m.task)), m.from)
	}
	return store.Section{Kind: cutKind, Name: spout, Data: data}
}

func signatureSection(holder string, s signature) store.Section {
	data := []byte{0}
	if s.inUse {
		data[0] = 1
	}
	return store.Section{Kind: signatureKind, Name: holder, Data: append(data, s.text...)}
}

func appendParts(record store.Record, kind byte, name string, parts ...[]byte) store.Record {
	for _, part := range parts {
		if len(part) > 0 {
			record = append(record, store.Section{Kind: kind, Name: name, Data: part})
		}
	}
	return record
}

func appendDelivery(record store.Record, sink string, d plugins.Delivery) store.Record {
	record = append(record, store.Section{Kind: deliveryKind, Name: sink, Data: binary.AppendUvarint(nil, d.Number)})
	return appendParts(record, payloadKind, sink, d.Payload...)
}

func refusalSection(sink string, r refusal) store.Section {
	return store.Section{Kind: refusalKind, Name: sink, Data: binary.AppendUvarint(binary.AppendUvarint(nil, r.delivery), r.row)}
}

func receiptSection(sink string, number uint64, receipt []byte) store.Section {
	return store.Section{Kind: receiptKind, Name: sink, Data: appendBytes(binary.AppendUvarint(nil, number), receipt)}
}

// sectionReader takes a section's data apart. After a fault it gives zero values.
type sectionReader struct {
	rest []byte
	err  error
}

func (r *sectionReader) number() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.rest, r.err = nil, errMalformedSection
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

// bytes returns a copy, which is nil if it is empty.
func (r *sectionReader) bytes() []byte {
	n := r.number()
	if n > uint64(len(r.rest)) {
		r.rest, r.err = nil, errMalformedSection
	}
	if n == 0 || r.err != nil {
		return nil
	}
	value := bytes.Clone(r.rest[:n])
	r.rest = r.rest[n:]
	return value
}

func (r *sectionReader) move() move {
	m := move{partition: string(r.bytes()), forget: r.number() == 0}
	if !m.forget {
		m.to = r.bytes()
	}
	return m
}

func (r *sectionReader) cut() cut {
	c := cut{txid: r.number()}
	for len(r.rest) > 0 {
		m := r.move()
		m.task, m.from = int(uint32(r.number())), r.bytes()
		c.moves = append(c.moves, m)
	}
	return c
}

func (r *sectionReader) signature() signature {
	s := signature{inUse: r.number() == 1, text: string(r.rest)}
	r.rest = nil
	return s
}
