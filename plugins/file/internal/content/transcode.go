package content

import (
	"errors"
	"io"

	"tridentctl/plugins/format"
)

// TranscodeOffset turns an offset in the text that some bytes give under one encoding
// into the offset of the same place under another. Each call of open starts the bytes anew.
func TranscodeOffset(open func() (io.ReadCloser, error), offset int64, from, to *format.Input) (int64, error) {
	if offset == 0 {
		return 0, nil
	}
	textSize := func(input *format.Input, bytes int64) (int64, error) {
		r, err := open()
		if err != nil {
			return 0, err
		}
		n, err := io.Copy(io.Discard, input.Transcode(io.LimitReader(r, bytes)))
		return n, errors.Join(err, r.Close())
	}
	r, err := open()
	if err != nil {
		return 0, err
	}
	feed := &meteredReader{source: r, wanted: offset}
	_, err = io.CopyN(feed, from.Transcode(feed), offset)
	if err := errors.Join(err, r.Close()); err != nil {
		return 0, err
	}
	// A decoder takes three bytes to look for a byte order mark, however few are wanted.
	for ; feed.given <= 3; feed.given-- {
		if size, err := textSize(from, feed.given); err != nil {
			return 0, err
		} else if size <= offset {
			break
		}
	}
	return textSize(to, feed.given)
}

// meteredReader feeds a decoder, and is written what that gives. It gives ever smaller
// reads as the wanted text nears its end, so that the decoder takes no byte beyond it.
type meteredReader struct {
	source io.Reader
	wanted int64 // bytes of text still to come
	given  int64
}

func (m *meteredReader) Read(p []byte) (int, error) {
	// A byte gives at most 4 of text, and a few may wait in the decoder's buffers.
	n, err := m.source.Read(p[:min(int64(len(p)), max(1, m.wanted/8-16))])
	m.given += int64(n)
	return n, err
}

func (m *meteredReader) Write(text []byte) (int, error) {
	m.wanted -= int64(len(text))
	return len(text), nil
}
