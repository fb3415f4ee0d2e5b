package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/zeebo/xxh3"

	"tridentctl/plugins"
	"tridentctl/plugins/format"
)

// errMismatch means that a file does not hold the content of a position.
var errMismatch = errors.New("the file no longer matches the position")

// reading is a pass over a file's text. It stays open between batches, so an
// archive is decompressed once.
type reading struct {
	location
	stamp  stamp
	text   *text
	reader *format.Reader
	edges  edges
	sum    xxh3.Hasher // of the text taken since it was last reset
	// unterminated is set while the last record taken has no line feed.
	unterminated bool
	onClose      func()
}

// read starts at a position in the first size bytes of an open file, and goes no
// further in the text than stop. Name is for `meta: path`.
func (s *source) read(f *file, name string, size int64, from position, stop int64) (*reading, error) {
	t, err := f.text(size, s.input)
	if err != nil {
		return nil, err
	}
	windows, matches, err := t.reach(from.mark)
	if err != nil || !matches {
		t.free()
		if err == nil {
			err = errMismatch
		}
		return nil, err
	}
	r := &reading{location: location{name, f.path}, stamp: f.stamp, text: t, edges: windows, unterminated: from.is(unterminated)}
	r.stamp.size = size
	origin := format.Origin{Name: name, Needed: s.env.Needed, Stored: true, Log: s.log}
	r.reader = s.input.NewReader(io.LimitReader(t, stop-from.cursor.Offset), from.cursor, origin)
	s.readings++
	r.onClose = func() { s.readings-- }
	return r, nil
}

func (r *reading) close() {
	r.reader.Close()
	r.text.free()
	r.onClose()
}

// isStale reports whether what has been read ahead may be gone from a file that
// now has this stamp. Where starting again means decoding again, growth is trusted.
func (r *reading) isStale(now stamp) bool {
	costly := r.text.decoded != nil && !r.text.snapshot
	return !now.sameWrites(r.stamp) && (!costly || now.size <= r.stamp.size)
}

func (r *reading) atEnd() bool { return r.text.ended && r.text.offset == r.edges.offset }

// next returns the next piece, or io.EOF.
func (r *reading) next(limit plugins.Limit, final bool) (*piece, error) {
	if r.unterminated {
		limit.Bytes = 1 // The rest of that line comes as a piece of its own.
	}
	line := r.reader.Cursor().Line
	records, err := r.reader.Next(limit, final)
	if err != nil {
		return nil, r.describe(err)
	}
	p := &piece{Piece: records, location: r.location}
	if r.unterminated {
		p.continues(r.edges.tail[len(r.edges.tail)-1], line+1)
	}
	_, _ = r.sum.Write(records.Bytes())
	r.edges.add(records.Bytes())
	r.unterminated = final && r.atEnd() && !bytes.HasSuffix(r.edges.tail, []byte("\n")) && string(r.edges.head) != "\ufeff"
	return p, nil
}

// describe makes an error of the format name the file as the user would.
func (r *reading) describe(err error) error {
	if cause := errors.Unwrap(err); cause != nil && !errors.As(err, new(*fs.PathError)) {
		return fmt.Errorf("%s: %w", r.path, cause)
	}
	return err
}

// take returns pieces up to a limit. With them comes io.EOF if no more are at hand, or another error.
func (r *reading) take(limit plugins.Limit, final bool) ([]*piece, error) {
	var pieces []*piece
	r.sum.Reset()
	for {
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

// skip passes over all whole records. It ends with io.EOF if all is well.
func (r *reading) skip(final bool, stopped func() error) error {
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

func (r *reading) position() position {
	p := position{cursor: r.reader.Cursor(), mark: r.edges.mark(), sum: r.sum.Sum64(), name: r.name, stamp: r.stamp}
	if r.atEnd() {
		p.flags |= complete
	}
	if r.unterminated {
		p.flags |= unterminated
	}
	return p
}

// piece is a run of records from one file.
type piece struct {
	*format.Piece
	location
	dropped  bool  // it is only the late line end of the record before
	fragment int64 // if not 0, it is the late remainder of this line
}

// continues decides what the text after an unterminated record is.
func (p *piece) continues(last byte, line int64) {
	switch rest := p.Bytes(); {
	case last == '\r':
		p.dropped = string(rest) == "\n"
	case len(bytes.Trim(rest, "\r\n")) == 0:
		p.dropped = true
	default:
		p.fragment = line
	}
}

var errContinued = errors.New("this line had no newline when its first part was read as a record, and has been continued since; " +
	"for files that are still being written, set `follow: true` and run with --drain, or set `settle`")

func (p *piece) Decode(out plugins.Collector) error {
	switch {
	case p.dropped:
		return nil
	case p.fragment > 0:
		return out.Reject(&plugins.BadRecord{
			Where:  fmt.Sprintf("%s:%d", p.path, p.fragment),
			Cause:  errContinued,
			Record: strings.ToValidUTF8(strings.TrimRight(string(p.Bytes()), "\r\n"), "\ufffd"),
		})
	case p.name != p.path:
		out = relocator{out, p.location}
	}
	return p.Piece.Decode(out)
}

// relocator gives bad records the file's path, while `meta: path` keeps its name.
type relocator struct {
	plugins.Collector
	location
}

func (r relocator) Reject(bad *plugins.BadRecord) error {
	bad.Where = r.path + strings.TrimPrefix(bad.Where, r.name)
	return r.Collector.Reject(bad)
}

func release(pieces []*piece) {
	for _, p := range pieces {
		p.Release()
	}
}

func handOver(pieces []*piece) []plugins.Piece {
	result := make([]plugins.Piece, len(pieces))
	for i, p := range pieces {
		result[i] = p
	}
	return result
}
