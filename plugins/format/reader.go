package format

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"tridentctl/plugins"
)

// pieceBytes is large enough to spread the cost of a piece, and small enough for
// its text and positions to stay in a core's cache.
const pieceBytes = 256 << 10

var errCutShort = errors.New("the input ends in the middle of a record")

// Origin describes a stream.
type Origin struct {
	Name string // for errors and `meta: path`
	// Needed tells, for each field, whether something reads it. Nil means all.
	Needed []bool
	// Stored is set if reads never wait for input, as with a file, compressed or
	// not. Short reads are then joined, so cuts depend on the text and the limits
	// alone. Otherwise a piece holds what has arrived.
	Stored bool
	Log    *slog.Logger // for warnings; may be nil
	// Index is set if the format needs one. The source is then its Stream.
	Index *Index
	// Modified is when the stream was last written, or zero if that is about now. It dates times that have no year.
	Modified time.Time
	// IsPrefix is set if the source stops where an earlier reading did, and not at the stream's end.
	IsPrefix bool
}

// Reader cuts a stream into pieces of whole records. One goroutine uses it.
type Reader struct {
	framer      plugins.Framer
	recordBytes int
	source      io.Reader
	origin      Origin
	folders     []folderValue
	at          Cursor
	err         error // the framer's, which ends the stream

	buffer    *buffer
	taken     int     // bytes of the buffer that earlier pieces took
	ahead     []block // what follows the buffer, and comes before what the source gives
	sourceErr error   // why the source gives no more for now
	isQuiet   bool
}

// NewReader returns a reader of r, which gives the stream from the cursor on.
func (in *Input) NewReader(r io.Reader, at Cursor, origin Origin) *Reader {
	reader := &Reader{recordBytes: in.recordBytes, source: r, origin: origin, folders: in.folderValues(origin.Name), at: at}
	var err error
	if in.NeedsIndex() {
		reader.framer = &fileFramer{format: in.name, origin: origin}
	} else if reader.framer, err = in.stream.NewFramer(origin.Name, at.Layout); err != nil {
		reader.err = fmt.Errorf("%s: %w", origin.Name, err)
	}
	return reader
}

// NewWholeReader returns a reader of a file that is not compressed, from its start.
func (in *Input) NewWholeReader(file *io.SectionReader, origin Origin) *Reader {
	if !in.NeedsIndex() {
		return in.NewReader(in.Transcode(file), Cursor{}, origin)
	}
	var err error
	if origin.Index, err = in.ReadIndex(file); err != nil {
		return &Reader{err: fmt.Errorf("%s: %w", origin.Name, err)}
	}
	return in.NewReader(origin.Index.Stream, Cursor{}, origin)
}

// Cursor returns the place after the last piece.
func (r *Reader) Cursor() Cursor { return r.at }

// SetQuiet tells whether the source has long stopped growing. Its last record is then given
// without waiting for the start of the next.
func (r *Reader) SetQuiet(isQuiet bool) { r.isQuiet = isQuiet }

// Close frees the reader's buffer. Its pieces stay valid, and its source open.
func (r *Reader) Close() {
	releaseBlocks(r.ahead)
	r.ahead = nil
	r.keep(nil, 0)
}

// Next returns the next piece: at most limit.Rows records, and at most limit.Bytes
// unless the first is larger. A piece may hold no record, only a header, say.
//
// It returns io.EOF if no whole record is at hand, and may be called again when
// the source has grown. If final is set, the end of the source ends a record.
// An error of the source is returned as it is, after the records before it. Any
// other error, such as a missing heading, concerns the whole stream.
func (r *Reader) Next(limit plugins.Limit, final bool) (*Piece, error) {
	if limit.Bytes <= 0 || limit.Bytes > pieceBytes {
		limit.Bytes = pieceBytes
	}
	if errors.Is(r.sourceErr, io.EOF) {
		r.sourceErr = nil
	}
	for r.err == nil {
		lines, window := 0, limit
		if r.HasReadAhead() && len(r.pending()) <= limit.Bytes {
			// To fill the piece would mean copying.
			lines = r.joinBlock()
			window.Bytes = min(limit.Bytes, max(1, len(r.pending())-1))
		}
		for r.origin.Stored && r.sourceErr == nil && len(r.pending()) <= window.Bytes {
			lines = 0
			r.read()
		}
		ended := final && errors.Is(r.sourceErr, io.EOF)
		var frame plugins.Frame
		frame, r.err = r.framer.Next(plugins.Unread{
			Data: r.pending(), Offset: r.at.Offset, Line: r.at.Line, Lines: lines,
			MoreAtHand: r.origin.Stored && r.sourceErr == nil, Drained: r.sourceErr != nil, Ended: ended,
			Quiet: r.isQuiet && errors.Is(r.sourceErr, io.EOF), IsPrefix: r.origin.IsPrefix,
		}, window)
		switch {
		case r.err != nil:
		case frame.Size > 0:
			return r.take(frame), nil
		case ended && len(r.pending()) > 0:
			r.err = fmt.Errorf("%s: %w", r.origin.Name, errCutShort)
		case r.sourceErr != nil:
			return nil, r.pause()
		default:
			r.read()
		}
	}
	return nil, r.err
}

func (r *Reader) pending() []byte {
	if r.buffer == nil {
		return nil
	}
	return r.buffer.bytes[r.taken:]
}

// keep replaces the buffer by one of the given size that holds text.
func (r *Reader) keep(text []byte, size int) {
	old := r.buffer
	r.buffer, r.taken = nil, 0
	if size > 0 {
		r.buffer = newBuffer(text, size)
	}
	old.release()
}

func (r *Reader) read() {
	if r.buffer == nil || len(r.buffer.room()) == 0 {
		pending := r.pending()
		r.keep(pending, max(pieceBytes, len(pending)+min(len(pending)-2, r.recordBytes/2+pieceBytes)))
	}
	b := r.buffer
	if r.HasReadAhead() {
		b.bytes = b.bytes[:len(b.bytes)+r.copyBlock(b.room())]
		return
	}
	n, err := r.source.Read(b.room())
	b.bytes, r.sourceErr = b.bytes[:len(b.bytes)+n], err
}

// pause returns why the source gives no more, and gives up memory while the reader is idle.
func (r *Reader) pause() error {
	if pending := r.pending(); len(pending) < pieceBytes/2 {
		r.keep(pending, len(pending))
	}
	err := r.sourceErr
	r.sourceErr = nil
	return err
}

func (r *Reader) take(frame plugins.Frame) *Piece {
	pending, size := r.pending(), frame.Size
	piece := &Piece{frame: frame, folders: r.folders}
	// Copy whichever is smaller, the piece or what follows it.
	if r.taken == 0 && size > cap(r.buffer.bytes)/2 {
		piece.buffer, r.buffer = r.buffer, nil
		if tail := pending[size:]; len(tail) > 0 {
			r.buffer = newBuffer(tail, max(pieceBytes, len(tail)))
		}
		piece.buffer.bytes = pending[:size]
	} else {
		piece.buffer = newBuffer(pending[:size], size)
		if r.taken += size; size == len(pending) {
			r.keep(nil, 0)
		}
	}
	piece.Bytes()[:size+1][size] = '\n'
	piece.block = plugins.Block{
		Data: piece.Bytes(), Offset: r.at.Offset, Line: r.at.Line, Name: r.origin.Name, Needed: r.origin.Needed, Log: r.origin.Log,
		Modified: r.origin.Modified,
	}
	r.at = Cursor{Offset: r.at.Offset + int64(size), Line: r.at.Line + int64(frame.Lines), Layout: r.framer.State()}
	return piece
}
