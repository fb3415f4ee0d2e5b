package format

import (
	"errors"
	"fmt"
	"io"

	"tridentctl/plugins"
)

// fileFramer presents a format that needs random access as a stream. Connectors then
// position, checksum and replay such a file as they do any other.
type fileFramer struct {
	decoder plugins.FileDecoder
	file    *io.SectionReader
	name    string

	frames []plugins.Frame // nil until the index has been read
	start  int64           // of the first of them
}

func (*fileFramer) State() []byte { return nil }

func (f *fileFramer) Next(unread plugins.Unread, _ plugins.Limit) (plugins.Frame, error) {
	if len(unread.Data) == 0 {
		return plugins.Frame{}, nil
	}
	if f.frames == nil {
		frames, err := f.decoder.ReadIndex(f.file)
		if errors.Is(err, io.ErrUnexpectedEOF) && !unread.Ended {
			return plugins.Frame{}, nil // the file may still be being written
		}
		if err != nil {
			return plugins.Frame{}, fmt.Errorf("%s: %w", f.name, err)
		}
		f.frames = frames
	}
	for len(f.frames) > 0 && (f.start < unread.Offset || f.frames[0].Size == 0) {
		f.start, f.frames = f.start+int64(f.frames[0].Size), f.frames[1:]
	}
	switch {
	case f.start != unread.Offset || len(f.frames) == 0:
		return plugins.Frame{}, fmt.Errorf("%s: its index has no block that starts at byte %d, where reading resumes", f.name, unread.Offset)
	case len(unread.Data) < f.frames[0].Size:
		return plugins.Frame{}, nil
	default:
		return f.frames[0], nil
	}
}
