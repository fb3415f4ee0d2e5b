package avro

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"iter"

	"github.com/klauspost/compress/flate"
	library "github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
	"github.com/zeebo/xxh3"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

var (
	errOtherFields = errors.New("format avro needs the same fields, of the same types and in the same order, from every stream")
	errBadPart     = errors.New("the pending output of this sink was made for other fields or another format; put the sink back as it was for one run")
)

// fileEncoder writes container files. What its encoders give is stored: for each chunk,
// the schema, a count of records and each record, as Avro writes a string, a long and bytes.
type fileEncoder struct{ schema string }

func configureFileEncoder(config.Value, plugins.FormatEnv) plugins.FileEncoder { return &fileEncoder{} }

func (e *fileEncoder) Bind(fields tuple.Schema) (plugins.Encoder, error) {
	schema, err := schemaFor(fields)
	if err != nil {
		return nil, err
	}
	if e.schema = cmp.Or(e.schema, schema); e.schema != schema {
		return nil, errOtherFields
	}
	return func(dst []byte, tuples *tuple.Chunk, _ func(int, error) error) ([]byte, error) {
		if tuples.Len == 0 {
			return dst, nil
		}
		dst = binary.AppendVarint(appendBytes(dst, []byte(schema)), int64(tuples.Len))
		var datum []byte
		for row := range tuples.Len {
			datum = appendRow(datum[:0], tuples, row)
			dst = appendBytes(dst, datum)
		}
		return dst, nil
	}, nil
}

// WriteFile takes the schema from the parts, which an earlier run may have encoded.
func (e *fileEncoder) WriteFile(w io.Writer, parts iter.Seq[[]byte], options plugins.FileOptions) (err error) {
	var file *ocf.Writer
	var schema string
	for part := range parts {
		for r := (reader{data: part}); r.at < len(part); {
			written, count := r.bytes(), r.long()
			if file == nil && r.err == nil {
				schema = string(written)
				if file, err = newFile(w, schema, options.Compression); err != nil {
					return err
				}
			}
			for ; count > 0 && r.err == nil && err == nil && string(written) == schema; count-- {
				_, err = file.Write(r.bytes())
			}
			if err != nil || r.err != nil || count != 0 {
				return cmp.Or(err, errBadPart)
			}
		}
	}
	if file == nil {
		if file, err = newFile(w, e.schema, options.Compression); err != nil {
			return err
		}
	}
	return file.Close()
}

func newFile(w io.Writer, schema, compression string) (*ocf.Writer, error) {
	parsed, err := library.Parse(schema)
	if err != nil {
		return nil, errBadPart
	}
	// A marker that is not random makes the same rows give the same file.
	options := []ocf.WriterOpt{ocf.WithSchema(schema), ocf.WithSyncMarker(xxh3.HashString128(schema).Bytes())}
	switch compression {
	case "none":
	case "snappy":
		options = append(options, ocf.WithCodec(ocf.SnappyCodec()))
	case "zstd":
		options = append(options, ocf.WithCodec(ocf.MustZstdCodec(nil, nil)))
	default: // every reader must have this one
		options = append(options, ocf.WithCodec(ocf.DeflateCodec(flate.BestSpeed)))
	}
	return ocf.NewWriter(w, parsed, options...)
}
