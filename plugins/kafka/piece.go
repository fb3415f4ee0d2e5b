package kafka

import (
	"errors"
	"fmt"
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
}

var errBinaryKey = errors.New("the key is not UTF-8 text, so `meta: key` cannot read it")

// decoding is what a partition's pieces share.
type decoding struct {
	input     *format.MessageInput
	needed    []bool
	topic     string
	partition int32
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

// messages shows records to a format. It is a format.Messages.
type messages struct {
	*decoding
	*records
}

func (m messages) decode(out plugins.Collector) error {
	if m.input.HasMeta("key") {
		if err := m.rejectBinaryKeys(out); err != nil {
			return err
		}
	}
	return m.input.Decode(m, m.needed, out)
}

// rejectBinaryKeys keeps out keys that would become equal if their invalid bytes were replaced.
func (m messages) rejectBinaryKeys(out plugins.Collector) error {
	kept := 0
	for i, key := range m.keys {
		if utf8.Valid(key) {
			m.keys[kept], m.values[kept], m.offsets[kept], m.times[kept] = key, m.values[i], m.offsets[i], m.times[i]
			kept++
			continue
		}
		bad := &plugins.BadRecord{Where: m.Where(i), Cause: errBinaryKey, Record: asText(m.values[i])}
		if err := out.Reject(bad); err != nil {
			return err
		}
	}
	m.values = m.values[:kept]
	return nil
}

func asText(value []byte) string { return strings.ToValidUTF8(string(value), "\ufffd") }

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
	case "key":
		for _, i := range chosen {
			if m.keys[i] == nil {
				out.AppendNil()
			} else {
				out.AppendText(m.keys[i])
			}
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
	}
}
