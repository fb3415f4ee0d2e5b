package avro

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/klauspost/compress/snappy"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/internal/record"
	"tridentctl/plugins/format/text"
)

// A container file is a header and then blocks:
//
//	header  Magic, a map of metadata, a sync marker
//	block   a count of records, a size, that many bytes, the sync marker
const (
	Magic     = "Obj\x01"
	syncBytes = 16
	// mostHeaderBytes bounds the schema and the other metadata.
	mostHeaderBytes = 16 << 20
)

var (
	errCutShort = errors.New("the Avro file is cut short; if it is still being written, set `follow` or `settle`")
	errBadSync  = errors.New("it does not end with the file's sync marker")
)

// header is what a file's start says about its blocks.
type header struct{ sync, codec, schema []byte }

// readHeader returns the header that data starts with, and a size of 0 if it needs more.
func readHeader(data []byte) (h header, size int, err error) {
	if start := data[:min(len(data), len(Magic))]; string(start) != Magic[:len(start)] {
		return h, 0, fmt.Errorf("it is not an Avro container file: %w", cmp.Or(text.CheckNotBinary(data), errors.New("if it is text, set `format`")))
	}
	var r reader
	r.reset(data[:min(len(data), mostHeaderBytes)])
	r.take(int64(len(Magic)))
	h.codec = []byte("null")
	r.elements(&node{encoding: mapEncoding}, func(_ int, key []byte) {
		length := r.long()
		if length < 0 || length > mostHeaderBytes {
			r.fail(fmt.Errorf("a part of it claims %d bytes, and the limit is %d", length, mostHeaderBytes))
		}
		switch value := r.take(length); string(key) {
		case "avro.schema":
			h.schema = value
		case "avro.codec":
			h.codec = value
		}
	})
	switch h.sync = r.take(syncBytes); {
	case r.err == nil:
		return h, r.at, nil
	case !errors.Is(r.err, errEndsEarly):
		return h, 0, fmt.Errorf("its Avro header is damaged: %w", r.err)
	case len(data) >= mostHeaderBytes:
		return h, 0, fmt.Errorf("its Avro header is longer than the limit of %d bytes", mostHeaderBytes)
	default:
		return h, 0, nil
	}
}

// A framer's state is stored. It is the version, 1, the sync marker, the codec's name after
// its length as Avro writes a long, and the schema in Snappy's block format.
const stateVersion = 1

func (h header) state() []byte {
	state := binary.AppendVarint(append([]byte{stateVersion}, h.sync...), int64(len(h.codec)))
	return append(append(state, h.codec...), snappy.Encode(nil, h.schema)...)
}

func parseState(state []byte) (h header, err error) {
	r := reader{data: state[1:]}
	h.sync, h.codec = r.take(syncBytes), r.bytes()
	if size, err := snappy.DecodedLen(r.data[r.at:]); state[0] != stateVersion || r.err != nil || err != nil || size > mostHeaderBytes {
		return h, plugins.ErrBadFramerState
	}
	if h.schema, err = snappy.Decode(nil, r.data[r.at:]); err != nil {
		return h, plugins.ErrBadFramerState
	}
	return h, nil
}

// fileDecoder is the format as configured for container files.
type fileDecoder struct {
	*record.Layout
	codecs map[string]decompressor
	plans  sync.Map // by schema, since the files of a folder mostly have the same
}

func configureFiles(def config.Value, env plugins.FormatEnv) plugins.StreamDecoder {
	layout := record.NewLayout(def, env)
	if layout == nil {
		return nil
	}
	return &fileDecoder{Layout: layout, codecs: newDecompressors(env.MaxRecordBytes)}
}

func (d *fileDecoder) NewFramer(name string, state []byte) (plugins.Framer, error) {
	f := &framer{fileDecoder: d, name: name}
	if len(state) == 0 {
		return f, nil
	}
	h, err := parseState(state)
	if err != nil {
		return nil, err
	}
	return f, f.use(h)
}

func (d *fileDecoder) planFor(schema []byte) (*plan, error) {
	if found, isKnown := d.plans.Load(string(schema)); isKnown {
		return found.(*plan), nil
	}
	parsed, err := parseSchema(string(schema))
	if err != nil {
		return nil, schemaError(err)
	}
	p := newPlan(parsed, d.Layout)
	d.plans.Store(string(schema), p)
	return p, nil
}

func schemaError(err error) error { return fmt.Errorf("its Avro schema cannot be read: %w", err) }

// framer cuts a file into its header and runs of whole blocks. It counts records as lines.
type framer struct {
	*fileDecoder
	name   string
	state  []byte
	blocks *blockDecoder // nil before the header
}

func (f *framer) State() []byte { return f.state }

func (f *framer) use(h header) error {
	p, err := f.planFor(h.schema)
	if err != nil {
		return err
	}
	decompress := f.codecs[string(h.codec)]
	if decompress == nil {
		return fmt.Errorf("its blocks are compressed with %.40q, and not with deflate, snappy, zstandard, bzip2 or xz", h.codec)
	}
	f.state, f.blocks = h.state(), &blockDecoder{Layout: f.Layout, plan: p, decompress: decompress, sync: bytes.Clone(h.sync)}
	return nil
}

func (f *framer) Next(unread plugins.Unread, limit plugins.Limit) (frame plugins.Frame, err error) {
	switch {
	case len(unread.Data) == 0:
		return frame, nil
	// Files may have been joined. No block starts like a header, whose first byte would be a negative count.
	case f.blocks == nil || unread.Data[0] == Magic[0] && bytes.HasPrefix([]byte(Magic), unread.Data[:min(len(unread.Data), len(Magic))]):
		var h header
		if h, frame.Size, err = readHeader(unread.Data); frame.Size > 0 {
			err = f.use(h)
		}
	default:
		frame, err = f.nextBlocks(unread, limit)
	}
	if err == nil && frame.Size == 0 && unread.Ended {
		err = errCutShort
	}
	if err != nil {
		return plugins.Frame{}, fmt.Errorf("%s: %w", f.name, err)
	}
	return frame, nil
}

func (f *framer) nextBlocks(unread plugins.Unread, limit plugins.Limit) (plugins.Frame, error) {
	frame := plugins.Frame{Decode: f.blocks.decode}
	for {
		b, err := f.blocks.cut(unread.Data[frame.Size:])
		isOverLimit := frame.Size+b.size > limit.Bytes || limit.Rows > 0 && frame.Rows+b.records > limit.Rows
		switch {
		case frame.Size > 0 && (err != nil || isOverLimit):
			return frame, nil
		case err != nil:
			return frame, blockError(unread.Offset, err)
		case b.size == 0:
			return frame, nil
		}
		frame.Size, frame.Rows, frame.Lines = frame.Size+b.size, frame.Rows+b.records, frame.Lines+b.records
	}
}
