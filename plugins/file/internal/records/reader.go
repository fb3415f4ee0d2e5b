// Package records cuts a file's text into pieces of whole records, and keeps the position after them.
package records

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/file/internal/content"
	"tridentctl/plugins/file/internal/disk"
	"tridentctl/plugins/file/internal/identity"
	"tridentctl/plugins/file/internal/position"
	"tridentctl/plugins/format"
)

// ErrMismatch means that a file does not hold the content of a position.
var ErrMismatch = errors.New("the file no longer matches the position")

// Reader is a pass over a file's text. It stays open between batches, so an
// archive is decompressed once.
type Reader struct {
	disk.Location
	Stamp       disk.Stamp
	Text        *content.Text
	reader      *format.Reader
	Windows     identity.Windows
	source      *io.LimitedReader // of Text
	checksummer checksummer
	sum         uint64 // of the text of the last Take
	// ReadsAhead may be set if the file can be read by several goroutines at once.
	ReadsAhead bool
	// unterminated is set while the last record taken has no line feed.
	unterminated bool
	isText       bool
	OnClose      func() // must be set
}

// NewReader starts at a position in a text, and goes no further than stop. It takes over the text.
// The name in at is for `meta: path`, and now is the stamp of the file that the text is of.
func NewReader(t *content.Text, input *format.Input, env plugins.SpoutEnv, at disk.Location, now disk.Stamp, from position.Position, stop int64) (*Reader, error) {
	windows, matches, err := t.Reach(from.Fingerprint)
	if err != nil || !matches {
		t.Free()
		return nil, cmp.Or(err, ErrMismatch)
	}
	origin := format.Origin{
		Name: at.Name, Needed: env.Needed, Stored: true, Log: env.Log, Index: t.Index,
		Modified: time.Unix(0, now.Modified), IsPrefix: stop != math.MaxInt64,
	}
	source := &io.LimitedReader{R: t, N: stop - from.Cursor.Offset}
	return &Reader{
		Location: at, Stamp: now, Text: t, Windows: windows, unterminated: from.Is(position.Unterminated), isText: input.IsText(),
		reader: input.NewReader(source, from.Cursor, origin), source: source, checksummer: checksummer{blocks: map[int64]uint64{}},
	}, nil
}

// Close frees the text, and calls onClose.
func (r *Reader) Close() {
	r.reader.Close()
	r.Text.Free()
	r.OnClose()
}

// IsStale reports whether what has been read ahead may be gone from a file that
// now has this stamp. Where starting again means decoding again, growth is trusted.
func (r *Reader) IsStale(now disk.Stamp) bool {
	costly := r.Text.Decoded != nil && !r.Text.Snapshot
	return !now.SameWrites(r.Stamp) && (!costly || now.Size <= r.Stamp.Size)
}

// SetQuiet is that of format.Reader.
func (r *Reader) SetQuiet(isQuiet bool) { r.reader.SetQuiet(isQuiet) }

func (r *Reader) atEnd() bool { return r.Text.Ended && r.Text.Offset == r.Windows.Offset }

// next returns the next piece, or io.EOF.
func (r *Reader) next(limit plugins.Limit, final bool) (*Piece, error) {
	if r.unterminated {
		limit.Bytes = 1 // The rest of that line comes as a piece of its own.
	}
	line := r.reader.Cursor().Line
	records, err := r.reader.Next(limit, final)
	if err != nil {
		return nil, r.describe(err)
	}
	p := &Piece{Piece: records, Location: r.Location}
	if r.unterminated {
		p.continues(r.Windows.Tail[len(r.Windows.Tail)-1], line+1)
	}
	r.Windows.Add(records.Bytes())
	r.unterminated = r.isText && final && !records.IsClosed() && r.atEnd() && !bytes.HasSuffix(r.Windows.Tail, []byte("\n")) && string(r.Windows.Head) != "\ufeff"
	return p, nil
}

// describe makes an error of the format name the file as the user would.
func (r *Reader) describe(err error) error {
	if cause := errors.Unwrap(err); cause != nil && r.Name != r.Path && !errors.As(err, new(*fs.PathError)) {
		return fmt.Errorf("%s: %w", r.Path, cause)
	}
	return err
}

// Take is TakeUnsummed, and also gives the position the checksum of the pieces.
func (r *Reader) Take(limit plugins.Limit, final bool) ([]*Piece, error) {
	from := r.Windows.Offset
	pieces, err := r.TakeUnsummed(limit, final)
	r.sum = r.checksummer.sum(pieces, from, r.Windows.Offset)
	return pieces, err
}

// Reading ahead is worth its goroutines from leastAhead bytes on.
const leastAhead, mostAhead = 4 * format.BlockBytes, 64 << 20

// readAhead reads about as much of a plain text as a limit takes. It leaves the last
// bytes to Text.Read, which notes the end.
func (r *Reader) readAhead(limit plugins.Limit) {
	t := r.Text
	if !r.ReadsAhead || !r.isText || t.Decoded != nil || limit.Rows > 0 || r.reader.HasReadAhead() {
		return
	}
	wanted := r.Windows.Offset + int64(min(limit.Bytes, mostAhead)) + format.BlockBytes
	to := min(wanted-wanted%format.BlockBytes, t.Offset+min(r.source.N, t.Raw.Size()-t.Offset)-1)
	if to-t.Offset >= leastAhead {
		to = r.reader.ReadAhead(t.Raw, t.Offset, to, r.checksummer.note)
		t.Offset, r.source.N = to, r.source.N-(to-t.Offset)
	}
}

// TakeUnsummed returns pieces up to a limit. With them comes io.EOF if no more are at hand, or another error.
func (r *Reader) TakeUnsummed(limit plugins.Limit, final bool) ([]*Piece, error) {
	var pieces []*Piece
	for {
		r.readAhead(limit)
		p, err := r.next(limit, final)
		if err != nil {
			return pieces, err
		}
		pieces = append(pieces, p)
		if r.atEnd() {
			return pieces, io.EOF
		}
		if limit.Bytes -= p.Size(); limit.Bytes <= 0 {
			return pieces, nil
		}
		if limit.Rows > 0 && !p.dropped {
			if limit.Rows -= p.Rows(); limit.Rows <= 0 {
				return pieces, nil
			}
		}
	}
}

// Skip passes over all whole records. It ends with io.EOF if all is well.
func (r *Reader) Skip(final bool, stopped func() error) error {
	for {
		p, err := r.next(plugins.Limit{}, final)
		if err != nil {
			return err
		}
		p.Release()
		if err := stopped(); err != nil {
			return err
		}
	}
}

// Position returns the place after the last piece, without its settings and target.
func (r *Reader) Position() position.Position {
	p := position.Position{Cursor: r.reader.Cursor(), Fingerprint: r.Windows.Fingerprint(), Sum: r.sum, Name: r.Name, Stamp: r.Stamp}
	if r.atEnd() {
		p.Flags |= position.Complete
	}
	if r.unterminated {
		p.Flags |= position.Unterminated
	}
	return p
}
