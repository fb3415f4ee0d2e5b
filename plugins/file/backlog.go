package file

import (
	"context"
	"io"
	"time"

	"tridentctl/plugins"
)

const (
	// backlogAge is how old the spout's knowledge of the files may be before Backlog lists them itself.
	backlogAge = time.Second
	// backlogSpacing spaces those listings by a multiple of what one takes.
	backlogSpacing = 20
)

// measurement is the last backlog that was found by listing the files.
type measurement struct {
	bytes int64
	until time.Time // when to measure again
}

// Backlog counts unread bytes on the disk. It changes no file or track.
func (s *source) Backlog() plugins.Backlog {
	now := s.clock.now()
	// A following spout is called when something has changed, unless the engine is held up.
	current := now.Sub(s.listed) < backlogAge || s.follow && !s.watcher.hasEvents() && now.Before(s.nextScan()) && !s.prompted
	if current || s.scans == 0 {
		s.measured = measurement{}
		return plugins.Backlog{Bytes: s.knownBacklog()}
	}
	if !now.Before(s.measured.until) {
		s.measured.bytes = s.measureBacklog()
		s.measured.until = now.Add(max(backlogAge, backlogSpacing*s.clock.now().Sub(now)))
	}
	return plugins.Backlog{Bytes: s.measured.bytes}
}

func (s *source) knownBacklog() (bytes int64) {
	for _, f := range s.active {
		bytes += f.unread(f.stamp)
	}
	return bytes
}

func (s *source) measureBacklog() (bytes int64) {
	entries, _, err := s.walk(context.Background(), func(string) {}, nil)
	if err != nil {
		return s.knownBacklog() // The next scan reports the error.
	}
	seen := make(map[inode]bool, len(entries))
	for _, e := range entries {
		if seen[e.inode] {
			continue
		}
		seen[e.inode] = true
		if f := s.byInode[e.inode]; f != nil {
			bytes += f.unread(e.stamp)
		} else {
			bytes += e.stamp.size
		}
	}
	for _, f := range s.files {
		if !seen[f.inode] && f.descriptor != nil {
			if status, err := f.descriptor.stat(); err == nil {
				bytes += f.unread(status.stamp)
			}
		}
	}
	return bytes
}

// unread returns how many bytes of the file are left once it has the given stamp.
func (f *file) unread(now stamp) int64 {
	if now.size < f.stamp.size {
		return now.size // It was truncated, and is read from its start.
	}
	return max(0, now.size-f.bytesTaken())
}

// bytesTaken differs from the track's offset for a file that is decompressed or transcoded.
func (f *file) bytesTaken() int64 {
	switch {
	case f.isNew():
		return f.backlog
	case f.reading != nil && f.reading.text.decoded != nil:
		taken, _ := f.reading.text.raw.Seek(0, io.SeekCurrent) // which cannot fail
		return taken
	case f.track.at.is(complete):
		return f.track.at.stamp.size
	case f.isArchive():
		return 0
	default:
		return f.track.at.cursor.Offset
	}
}
