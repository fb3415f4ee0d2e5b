package avro

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/twmb/avro/ocf"

	"tridentctl/plugins"
	"tridentctl/plugins/file/compression"
	"tridentctl/plugins/format/internal/record"
	"tridentctl/plugins/tuple"
)

// mostBlockRecords keeps the numbers of a frame's records within 32 bits.
const mostBlockRecords = 1 << 30

// blockDecoder reads the blocks that follow one header.
type blockDecoder struct {
	*record.Layout
	plan       *plan
	decompress decompressor
	sync       []byte
}

type block struct {
	records int
	data    []byte
	size    int // in the file
}

func blockError(offset int64, cause error) error {
	return fmt.Errorf("the Avro block at byte %d cannot be read: %w", offset, cause)
}

// cut returns the block that data starts with, or one of size 0 if it needs more.
func (d *blockDecoder) cut(data []byte) (block, error) {
	r := reader{data: data}
	records, size := r.long(), r.long()
	switch {
	case errors.Is(r.err, errEndsEarly):
		return block{}, nil
	case r.err != nil || records < 0 || records > mostBlockRecords || size < 0:
		return block{}, errors.New("its count or its size is damaged")
	case size > int64(d.RecordBytes):
		return block{}, fmt.Errorf("it claims %d bytes, which is more than max_record_bytes (%d)", size, d.RecordBytes)
	}
	content, marker := r.take(size), r.take(syncBytes)
	switch {
	case r.err != nil:
		return block{}, nil //nolint:nilerr // the rest may be still to come
	case !bytes.Equal(marker, d.sync):
		return block{}, errBadSync
	default:
		return block{int(records), content, r.at}, nil
	}
}

// decode is the Decode of a frame of blocks.
func (d *blockDecoder) decode(frame plugins.Block, out plugins.Collector) error {
	d.Warn(frame.Log, frame.Name, d.plan.absences)
	for at := (blockSource{frame.Name, frame.Offset, frame.Line}); len(frame.Data) > 0; {
		b, _ := d.cut(frame.Data) // the framer has checked it
		damage, err := d.decodeBlock(b, at, frame.Needed, out)
		if damage != nil {
			return fmt.Errorf("%s: %w", frame.Name, blockError(at.offset, damage))
		}
		if err != nil {
			return err
		}
		frame.Data, at.offset, at.before = frame.Data[b.size:], at.offset+int64(b.size), at.before+int64(b.records)
	}
	return nil
}

// decodeBlock returns damage, and not a bad record, if a record does not fit the schema,
// since nothing then tells where the next one starts.
func (d *blockDecoder) decodeBlock(b block, at blockSource, needed []bool, out plugins.Collector) (damage, err error) {
	data, damage := d.decompress(b.data)
	if damage != nil {
		return damage, nil
	}
	r, start := reader{jsonBytes: d.RecordBytes}, 0
	r.reset(data)
	if r.budget -= b.records; r.budget < 0 {
		return errTooMany, nil
	}
	show := func() string {
		again := reader{jsonBytes: d.RecordBytes}
		again.reset(data[start:r.at])
		text, _ := again.toJSON(d.plan.root.node) // a dead letter shows what it can
		return strings.ToValidUTF8(string(text), "\ufffd")
	}
	rows := d.Open(at, needed, out)
	for i := range b.records {
		start = r.at
		if r.read(&d.plan.root, rows); r.err != nil {
			return fmt.Errorf("record %d does not fit the schema: %w", at.before+int64(i)+1, r.err), nil
		}
		if err := rows.End(i, show); err != nil {
			return nil, err
		}
	}
	if r.at < len(data) {
		return fmt.Errorf("%d bytes are left after its last record", len(data)-r.at), nil
	}
	return nil, rows.Close()
}

// blockSource is the place of a block. It is a record.Source.
type blockSource struct {
	name   string
	offset int64
	before int64 // records
}

func (s blockSource) Where(record int) string {
	return fmt.Sprintf("%s, record %d", s.name, s.before+int64(record)+1)
}

func (s blockSource) AppendMeta(out *tuple.Vector, name string, records []uint32) {
	out.Bytes = append(out.Bytes, strings.ToValidUTF8(s.name, "\ufffd")...)
	for _, i := range records {
		switch name {
		case "path":
			out.Spans = append(out.Spans, tuple.Span{End: uint32(len(out.Bytes))})
		case "offset":
			out.AppendInt(s.before + int64(i))
		default:
			out.AppendNil()
		}
	}
}

// decompressor may be called from many goroutines.
type decompressor func(block []byte) ([]byte, error)

// newDecompressors returns those of the specification by name. None gives more than limit bytes.
func newDecompressors(limit int) map[string]decompressor {
	bounded := func(newCodec func() ocf.Codec) decompressor {
		codecs := sync.Pool{New: func() any { return newCodec() }}
		return func(block []byte) ([]byte, error) {
			codec := codecs.Get().(ocf.BoundedDecompressor)
			defer codecs.Put(codec)
			data, err := codec.DecompressBounded(block, int64(limit))
			if err != nil {
				return nil, fmt.Errorf("it is damaged, or holds more than max_record_bytes (%d): %w", limit, err)
			}
			return data, nil
		}
	}
	asFile := func(name string) decompressor {
		return func(block []byte) ([]byte, error) {
			r, err := compression.Of(name).Open(io.NewSectionReader(bytes.NewReader(block), 0, int64(len(block))))
			if err != nil {
				return nil, err
			}
			data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
			if len(data) > limit {
				err = fmt.Errorf("it holds more than max_record_bytes (%d)", limit)
			}
			return data, errors.Join(err, r.Close())
		}
	}
	return map[string]decompressor{
		"null":      func(block []byte) ([]byte, error) { return block, nil },
		"deflate":   bounded(func() ocf.Codec { return ocf.DeflateCodec(0) }),
		"snappy":    bounded(ocf.SnappyCodec),
		"zstandard": bounded(func() ocf.Codec { return ocf.MustZstdCodec(nil, []zstd.DOption{zstd.WithDecoderLowmem(true)}) }),
		"bzip2":     asFile("block.bz2"),
		"xz":        asFile("block.xz"),
	}
}
