package text

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tridentctl/plugins/config"
)

var (
	// ByteOrderMark is that of UTF-8.
	ByteOrderMark = []byte("\ufeff")

	// ErrNotUTF8 is the cause of a record in another encoding.
	ErrNotUTF8 = errors.New("the text is not valid UTF-8; set `encoding` to the one it was saved in, such as windows-1252, " +
		"or for a few stray bytes, invalid_utf8: replace")
)

func readEncoding(v config.Value) encoding.Encoding {
	if !v.IsGiven() {
		return nil
	}
	found, err := htmlindex.Get(v.Text())
	if err != nil || found == encoding.Replacement {
		v.Errorf("unknown encoding %q; some known ones are utf-8, utf-16le, windows-1252, latin1, shift_jis and gbk", v.Text())
		return nil
	}
	if found == unicode.UTF8 {
		return nil
	}
	return found
}

// IsUTF8 reports whether a stream that starts with head, three bytes or all
// there is, needs no Transcode.
func (in *input) IsUTF8(head []byte) bool {
	if bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")) {
		return false
	}
	return in.encoding == nil || bytes.HasPrefix(head, ByteOrderMark)
}

// Transcode returns r, from its start, as UTF-8. A stream that IsUTF8 passes
// unchanged, valid or not. Any other cannot be read again after io.EOF.
func (in *input) Transcode(r io.Reader) io.Reader {
	return &transcoder{input: in, source: bufio.NewReaderSize(r, 16)}
}

type transcoder struct {
	input  *input
	source *bufio.Reader
	text   io.Reader // nil until the first bytes have been seen
}

func (t *transcoder) Read(p []byte) (int, error) {
	if t.text == nil {
		head, err := t.source.Peek(1)
		if err != nil {
			return 0, err
		}
		// Only a possible mark is waited for: a first line may be two bytes long.
		if head[0] >= ByteOrderMark[0] {
			if head, err = t.source.Peek(len(ByteOrderMark)); err != nil && !errors.Is(err, io.EOF) {
				return 0, err
			}
		}
		t.text = t.input.decode(t.source, head)
	}
	return t.text.Read(p)
}

func (in *input) decode(r io.Reader, head []byte) io.Reader {
	switch {
	case in.IsUTF8(head):
		return r
	case in.encoding == nil:
		return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	default:
		return transform.NewReader(r, unicode.BOMOverride(in.encoding.NewDecoder()))
	}
}

// Mend returns a value with U+FFFD for its stray bytes, if `invalid_utf8` has let any through.
func (d *Decoder) Mend(value []byte) []byte {
	if !d.hasStrayBytes || utf8.Valid(value) {
		return value
	}
	return appendMended(nil, value)
}

func appendMended(dst, text []byte) []byte {
	dst, _, _ = transform.Append(unicode.UTF8.NewDecoder(), dst, text) // It takes any bytes.
	return dst
}
