package kafka

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"unicode/utf8"

	"tridentctl/plugins"
	"tridentctl/plugins/format"
	"tridentctl/plugins/timefmt"
	"tridentctl/plugins/tuple"
)

const pieceBytes = 256 << 10

var metaFields = tuple.Schema{
	{Name: "topic", Type: tuple.String},
	{Name: "partition", Type: tuple.Int},
	{Name: "offset", Type: tuple.Int},
	{Name: "key", Type: tuple.String},
	{Name: "time", Type: tuple.Time},
	{Name: headerPrefix + "NAME", Type: tuple.String},
}

// decoding is what a partition's pieces share.
type decoding struct {
	input      *format.MessageInput
	meta       metaUse
	needed     []bool
	background context.Context
	log        *slog.Logger
	topic      string
	partition  int32
}

func (d *decoding) where(offset int64) string {
	return fmt.Sprintf("topic %s, partition %d, offset %d", d.topic, d.partition, offset)
}

// pieces groups batches, whichever fetches they came in.
func (d *decoding) pieces(batches []batch) []plugins.Piece {
	var pieces []plugins.Piece
	for len(batches) > 0 {
		size, count := 0, 0
		for ; count < len(batches) && size < pieceBytes; count++ {
			size += batches[count].size
		}
		pieces, batches = append(pieces, &piece{d, batches[:count], size}), batches[count:]
	}
	return pieces
}

type piece struct {
	*decoding
	batches []batch
	size    int
}

func (p *piece) Size() int { return p.size }
func (p *piece) Release()  {}

func (p *piece) Decode(out plugins.Collector) error {
	m := messages{p.decoding, newRecords()}
	defer m.release()
	m.hasHeaders = p.meta.hasHeaders
	for i := range p.batches {
		if err := m.add(&p.batches[i]); err != nil {
			return fmt.Errorf("%s: cannot read the record batch: %w", p.where(p.batches[i].from), err)
		}
		if i == len(p.batches)-1 || m.bytes >= 4*pieceBytes {
			if err := m.decode(out); err != nil {
				return err
			}
			m.reset()
		}
	}
	return nil
}

// messages shows records to a format. It is a plugins.RunMessages.
type messages struct {
	*decoding
	*records
}

func (m messages) decode(out plugins.Collector) error {
	for _, name := range m.meta.asText {
		if err := m.rejectBinary(name, out); err != nil {
			return err
		}
	}
	return m.input.Decode(m, m.needed, out)
}

// rawMeta returns a message's key or one of its headers.
func (m messages) rawMeta(name string, message int) []byte {
	if name == "key" {
		return m.keys[message]
	}
	return findHeader(m.headers[message], name[len(headerPrefix):])
}

// rejectBinary keeps out keys or headers that would become equal if their invalid bytes were replaced.
func (m messages) rejectBinary(name string, out plugins.Collector) error {
	kept := 0
	for i := range m.values {
		if utf8.Valid(m.rawMeta(name, i)) {
			m.keys[kept], m.values[kept], m.offsets[kept], m.times[kept] = m.keys[i], m.values[i], m.offsets[i], m.times[i]
			if m.hasHeaders {
				m.headers[kept] = m.headers[i]
			}
			kept++
			continue
		}
		cause := fmt.Errorf("the %s is not UTF-8 text, so `meta: %s` needs type: bytes", strings.Replace(name, ".", " ", 1), name)
		if err := out.Reject(&plugins.BadRecord{Where: m.Where(i), Cause: cause, Record: asText(m.values[i])}); err != nil {
			return err
		}
	}
	m.values = m.values[:kept]
	return nil
}

func asText(value []byte) string { return strings.ToValidUTF8(string(value), "\ufffd") }

func (m messages) Context() context.Context { return m.background }
func (m messages) Log() *slog.Logger        { return m.log }
func (m messages) Values() [][]byte         { return m.values }
func (m messages) Where(message int) string { return m.where(m.offsets[message]) }

func (m messages) AppendMeta(out *tuple.Vector, name string, chosen []uint32) {
	switch name {
	case "topic":
		out.Bytes = append(out.Bytes, m.topic...)
		for range chosen {
			out.Spans = append(out.Spans, tuple.Span{End: uint32(len(m.topic))})
		}
	case "partition":
		for range chosen {
			out.AppendInt(int64(m.partition))
		}
	case "offset":
		for _, i := range chosen {
			out.AppendInt(m.offsets[i])
		}
	case "time":
		for _, i := range chosen {
			// A record with no time has -1.
			if ms := m.times[i]; ms >= 0 && ms <= math.MaxInt64/1_000_000 && timefmt.InRange(ms*1e6) {
				out.AppendInt(ms * 1e6)
			} else {
				out.AppendNil()
			}
		}
	default:
		for _, i := range chosen {
			if value := m.rawMeta(name, int(i)); value == nil {
				out.AppendNil()
			} else {
				out.AppendText(value)
			}
		}
	}
}
