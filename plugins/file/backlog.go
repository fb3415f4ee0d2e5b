package file

import (
	"io"

	"tridentctl/plugins"
)

// Backlog counts bytes on the disk, as the last look at each file found them.
func (s *source) Backlog() (backlog plugins.Backlog) {
	for _, f := range s.files {
		if f.track != nil && !f.track.atEnd() {
			backlog.Bytes += max(0, f.stamp.size-f.bytesTaken())
		}
	}
	return backlog
}

// bytesTaken differs from the track's offset for a file that is decompressed or transcoded.
func (f *file) bytesTaken() int64 {
	switch {
	case f.reading != nil && f.reading.text.decoded != nil:
		taken, _ := f.reading.text.raw.Seek(0, io.SeekCurrent) // which cannot fail
		return taken
	case f.isArchive():
		return 0
	default:
		return f.track.at.cursor.Offset
	}
}
