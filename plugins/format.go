package plugins

import (
	"context"
	"errors"
	"io"
	"iter"
	"log/slog"
	"slices"
	"time"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

// FormatType is a way of writing tuples as bytes. Each connector that takes `format`
// offers the formats that have a codec for its use. A format leaves out those it lacks.
type FormatType struct {
	Name string // the value of `format`
	Doc  string

	// Without `format`, a file's extension chooses, then a key of the definition, then the default.
	Extensions                      []string // in lower case, such as ".csv"
	ImpliedBy                       string   // an option for reading
	ReadsByDefault, WritesByDefault bool

	// Envelopes lists the values of `envelope` that the decoders understand.
	Envelopes []string

	// ReadStream reads files, pipes and request bodies from front to back.
	ReadStream Codec[StreamDecoder]
	// ReadFile is for a format that cannot, as when its index is at the end.
	ReadFile Codec[FileDecoder]
	// ReadMessage reads records that come one to a message, as in Kafka.
	ReadMessage Codec[MessageDecoder]

	// WriteStream writes what can be appended to.
	WriteStream Codec[StreamEncoder]
	// WriteFile is for a format whose files must be written whole.
	WriteFile Codec[FileEncoder]
	// WriteMessage writes each tuple as a message.
	WriteMessage Codec[MessageEncoder]
}

// Codec declares one use of a format. Its options stand beside the connector's own keys,
// so they must not have their names.
//
// Configure is as that of a SpoutType. A decoder is nil if its fields are not known; an
// encoder is never nil.
type Codec[C any] struct {
	Options   []config.Field
	Configure func(config.Value, FormatEnv) C
}

// FormatEnv is what a connector tells a codec when configuring it.
type FormatEnv struct {
	Name string // the format's
	// Meta lists the facts about a record that fields may read, such as its path.
	Meta           tuple.Schema
	MaxRecordBytes int // of a record that is read
	// Envelope is one of the format's Envelopes, or empty. With one, records are changes to
	// a table that has the definition's `key`, and are decoded as a ChangeSpout's are.
	Envelope string
	// IsContainer is set under `envelope: container`, which is no table's, so Envelope is empty.
	// Package text unwraps the records.
	IsContainer bool
}

// FormatCatalogue is the config.Catalogue of a connector's `format`, to which a registry adds its formats.
type FormatCatalogue interface {
	config.Catalogue
	With([]FormatType) FormatCatalogue
}

// StreamDecoder is a configured format for streams. It is used from many goroutines.
type StreamDecoder interface {
	Schema() tuple.Schema
	// NewFramer starts on a stream, with the state that a framer had where reading
	// resumes, or with none at the start.
	NewFramer(name string, state []byte) (Framer, error)
}

// TextDecoder is a StreamDecoder of lines of text. Its framers are given what Transcode returns.
type TextDecoder interface {
	StreamDecoder
	// IsUTF8 reports whether a stream that starts with head needs no Transcode.
	IsUTF8(head []byte) bool
	// Transcode returns a stream, from its start, as UTF-8.
	Transcode(io.Reader) io.Reader
	// Unfold may rewrite a whole text, such as a request's body, as one record a line.
	Unfold(text []byte) []byte
}

// Framer cuts one stream into frames of whole records. That is done by one goroutine, so
// it should be cheap, and leave parsing to the frames.
type Framer interface {
	// Next returns the frame that the unread bytes start with, or one of size 0 if it needs
	// more. A frame keeps to the limit, unless its first record or block does not. Bytes that
	// are left at the end of the stream must be taken, or give an error. An error names the
	// stream, and ends it.
	Next(Unread, Limit) (Frame, error)
	// State returns what a framer needs to resume after the last frame. It is stored, so
	// later versions must still read it. Nobody changes its bytes.
	State() []byte
}

// ErrBadFramerState is returned for a stored state that no framer of the format gave.
var ErrBadFramerState = errors.New("the stored reading position is malformed")

// Unread is the part of a stream that has been buffered, and is in no frame yet.
type Unread struct {
	Data         []byte // lent for the call
	Offset, Line int64  // the bytes and the line ends before it
	Lines        int    // the line ends in Data, or 0 if they have not been counted
	MoreAtHand   bool   // asking for more would not wait
	Drained      bool   // the source has no more for now
	Quiet        bool   // and has had none for a while, so a record that only the next would end may be given
	Ended        bool   // and never will
	IsPrefix     bool   // the end is only where an earlier reading stopped, as in a replay
}

// Frame is a run of whole records, with any header or padding before them.
type Frame struct {
	Size  int
	Rows  int // its records, or an upper bound if there is no limit on rows
	Lines int // its line ends
	// Weight, unless it is 0, is the bytes that the frame counts for in a batch, in place of Size.
	Weight int
	// IsClosed is set if later text cannot continue the frame, though it may not end with a line end.
	IsClosed bool
	// Decode parses the frame's bytes, as Piece.Decode does. It is nil if they hold no record.
	Decode func(Block, Collector) error
}

// SpareBytes can be read after the data of a block, so that parsers can take words at a time.
// The first of them is a line feed.
const SpareBytes = 64

// Block is the bytes of a frame.
type Block struct {
	Data         []byte // must not be changed
	Offset, Line int64  // the bytes and the line ends before it
	Name         string // the stream's, for errors and `meta: path`
	// Needed tells, for each field, whether something reads it. Nil means all.
	Needed []bool
	Log    *slog.Logger // for warnings; may be nil
	// Modified is when the stream was last written, or zero if that is about now.
	Modified time.Time
}

// FileDecoder is a configured format that needs random access. It is used from many goroutines.
type FileDecoder interface {
	Schema() tuple.Schema
	// ReadIndex opens a file. If it is not complete, the error wraps io.ErrUnexpectedEOF.
	ReadIndex(file *io.SectionReader) (FileIndex, error)
}

// FileIndex is an open file, in which a position is the number of a row.
type FileIndex interface {
	Rows() int64
	// Digest tells the file's content from that of others. Positions are stored with it, so
	// later versions must give the same.
	Digest() [16]byte
	// NewFramer starts a pass over the file. Name and needed are as in a Block. The framer
	// should read about readBytes at a time.
	NewFramer(name string, needed []bool, readBytes int) (RowFramer, error)
}

// RowFramer cuts a file into frames of rows. One goroutine uses it.
type RowFramer interface {
	// Next returns a frame of one row or more, starting at a row that is in no earlier frame.
	// There are at least limit.Rows left. The frame has Rows, Weight and Decode, and holds
	// the bytes that it needs, since the file may be closed before it is decoded.
	Next(first int64, limit Limit) (Frame, error)
}

// MessageDecoder is a configured format for messages. It is used from many goroutines.
type MessageDecoder interface {
	Schema() tuple.Schema
	// Decode gives out a tuple or a bad record for each message that is not blank.
	// Needed is as in a Block.
	Decode(messages Messages, needed []bool, out Collector) error
}

// Messages is a run of records that came one to a message.
type Messages interface {
	// Values returns the bytes of each message. A nil value gives a tuple of nils.
	Values() [][]byte
	// Where names a message's place, for an error.
	Where(message int) string
	// AppendMeta appends the named meta field of each of these messages to out.
	AppendMeta(out *tuple.Vector, name string, messages []uint32)
}

// RunMessages is Messages that are read in a run, for a decoder that asks a server or warns.
type RunMessages interface {
	Messages
	// Context ends when the spout is closed.
	Context() context.Context
	Log() *slog.Logger
}

// StreamEncoder is a configured format whose output can be appended to.
type StreamEncoder interface {
	Sink
	// Header returns what an empty destination must start with. Bind has been called.
	Header() []byte
}

// FileEncoder is a configured format that writes whole files. What its encoders give is
// stored, in a form of its own, and later handed to WriteFile.
type FileEncoder interface {
	Sink
	// WriteFile writes one file. Each part holds whole tuples, and is lent until the next.
	// Several files may be written at the same time.
	WriteFile(w io.Writer, parts iter.Seq[[]byte], options FileOptions) error
}

// FileOptions say how one file is written.
type FileOptions struct {
	// Compression is zstd, snappy, gzip or none, or empty for the format's default.
	Compression string
	// BufferBytes, unless it is 0, is about the most memory that writing should take.
	BufferBytes int
}

// MessageEncoder is a configured format that writes each tuple as a message.
type MessageEncoder interface {
	// BindMessages is called as Sink.Bind is.
	BindMessages(tuple.Schema) (RowEncoder, error)
}

// RowEncoder appends one tuple to dst. It is called from many goroutines at once.
type RowEncoder func(dst []byte, tuples *tuple.Chunk, row int) []byte

// Options returns the options of all the format's codecs. Of two with one name, the first is kept.
func (t FormatType) Options() (all []config.Field) {
	for _, f := range slices.Concat(t.ReadStream.Options, t.ReadFile.Options, t.ReadMessage.Options,
		t.WriteStream.Options, t.WriteFile.Options, t.WriteMessage.Options) {
		if !slices.ContainsFunc(all, func(other config.Field) bool { return other.Name == f.Name }) {
			all = append(all, f)
		}
	}
	return all
}
