package tail

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"tridentctl/plugins"
	"tridentctl/plugins/file/internal/content"
	"tridentctl/plugins/file/internal/identity"
	"tridentctl/plugins/file/internal/settings"
	"tridentctl/plugins/format"
	"tridentctl/plugins/tuple"
)

// span is a stretch of a file's text.
type span struct{ start, end int64 }

// rereading is what a file gives when it is read again up to a position. It is a plugins.Collector.
type rereading struct {
	cursor  format.Cursor
	windows identity.Windows
	refusal error // why the format gave up on the file, if it did

	columns []int // those that are compared
	rows    int64
	values  xxh3.Hasher
	scratch []byte
}

// Emit adds good rows to the count and the hash.
func (r *rereading) Emit(chunk *tuple.Chunk) error {
	r.rows += int64(chunk.Len)
	r.scratch = r.scratch[:0]
	for row := range chunk.Len {
		for _, i := range r.columns {
			start := len(r.scratch)
			r.scratch = chunk.Columns[i].FormatPlain(r.scratch, row)
			r.scratch = binary.AppendUvarint(r.scratch, uint64(len(r.scratch)-start))
		}
	}
	_, err := r.values.Write(r.scratch)
	return err
}

// EmitChanges is Emit for the changes to a table.
func (r *rereading) EmitChanges(changes *plugins.Changes) error {
	r.scratch = r.scratch[:0]
	for row, kind := range changes.Kinds {
		r.scratch = changes.Keys.EncodeValue(append(r.scratch, byte(kind)), row)
	}
	_, _ = r.values.Write(r.scratch) // A hash cannot fail.
	return r.Emit(changes.Rows)
}

// Reject ignores a bad record, which is no part of any result.
func (*rereading) Reject(*plugins.BadRecord) error { return nil }

func (r *rereading) equals(other *rereading) bool {
	return r.refusal == nil && other.refusal == nil && r.rows == other.rows && r.values.Sum64() == other.values.Sum64()
}

// comparedColumns returns the places, in own, of the fields that a stream reads and that
// both settings have. They are in the order of the current fields.
func (s *source) comparedColumns(own, other *settings.Settings) (columns []int) {
	for i, field := range s.Input.Schema() {
		column := own.Input.Schema().Index(field.Name)
		if column >= 0 && other.Input.Schema().Index(field.Name) >= 0 && (s.env.Needed == nil || s.env.Needed[i]) {
			columns = append(columns, column)
		}
	}
	return columns
}

// reread reads a file up to the end of a span, in the encoding of one set of settings and the format
// of another. It hashes the rows in the span, for comparison with those under a third.
func (s *source) reread(ctx context.Context, f *file, encoding, parser *settings.Settings, part span, other *settings.Settings) (*rereading, error) {
	r := &rereading{columns: s.comparedColumns(parser, other)}
	err := s.inspectAs(f, encoding, func(t *content.Text) (err error) {
		limited := &io.LimitedReader{R: t}
		reader := parser.Input.NewReader(limited, format.Cursor{}, format.Origin{
			Name: f.Path, Stored: true, Index: t.Index, Modified: time.Unix(0, f.stamp.Modified), IsPrefix: true,
		})
		defer reader.Close()
		for _, end := range slices.Compact([]int64{0, part.start, part.end})[1:] {
			if limited.N = end - t.Offset; err == nil {
				err = r.read(ctx, reader, end > part.start)
			}
		}
		r.cursor = reader.Cursor()
		if err != nil && ctx.Err() == nil && !errors.As(err, new(*fs.PathError)) {
			r.refusal, err = err, nil
		}
		return err
	})
	if err == nil && r.refusal != nil {
		err = s.inspectAs(f, encoding, func(t *content.Text) (err error) {
			r.windows, err = t.WindowsAt(part.end)
			return err
		})
	}
	if err == nil && r.windows.Offset != part.end {
		err = errMoved // It was truncated meanwhile.
	}
	return r, err
}

func (r *rereading) read(ctx context.Context, reader *format.Reader, decodes bool) error {
	for ctx.Err() == nil {
		piece, err := reader.Next(plugins.Limit{}, true)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		r.windows.Add(piece.Bytes())
		if decodes {
			err = piece.Decode(r)
		}
		piece.Release()
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// transcodeSpan returns where the same bytes of a file lie in its text under another encoding.
func (s *source) transcodeSpan(f *file, part span, from, to *settings.Settings) (span, error) {
	if from.Encoding == to.Encoding {
		return part, nil
	}
	if err := f.open(s.clock.now()); err != nil {
		return part, err
	}
	defer f.closeIfUnused()
	open := func() (io.ReadCloser, error) {
		return f.compression.Open(io.NewSectionReader(f.descriptor, 0, f.stamp.Size))
	}
	for _, offset := range []*int64{&part.start, &part.end} {
		var err error
		if *offset, err = content.TranscodeOffset(open, *offset, from.Input, to.Input); err != nil {
			return part, &fs.PathError{Op: "read", Path: f.Path, Err: err}
		}
	}
	return part, nil
}
