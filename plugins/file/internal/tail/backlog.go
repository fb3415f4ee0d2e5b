package tail

import (
	"context"
	"io"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/file/internal/disk"
	"tridentctl/plugins/file/internal/position"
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

// Backlog counts unread bytes on the disk. It changes no file or partition.
func (s *source) Backlog() plugins.Backlog {
	now := s.clock.now()
	// A following spout is called when something has changed, unless the engine is held up.
	current := now.Sub(s.listed) < backlogAge || s.follow && !s.watcher.HasEvents() && now.Before(s.nextScan()) && !s.scanSoon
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
	seen := make(map[disk.Inode]bool, len(entries))
	for _, e := range entries {
		if seen[e.Inode] {
			continue
		}
		seen[e.Inode] = true
		if f := s.byInode[e.Inode]; f != nil {
			bytes += f.unread(e.Stamp)
		} else {
			bytes += e.Stamp.Size
		}
	}
	for _, f := range s.files {
		if !seen[f.inode] && f.descriptor != nil {
			if status, err := f.descriptor.Stat(); err == nil {
				bytes += f.unread(status.Stamp)
			}
		}
	}
	return bytes
}

// unread returns how many bytes of the file are left once it has the given stamp.
func (f *file) unread(now disk.Stamp) int64 {
	if now.Size < f.stamp.Size {
		return now.Size // It was truncated, and is read from its start.
	}
	return max(0, now.Size-f.bytesTaken())
}

// bytesTaken differs from the partition's offset for a file that is decompressed or transcoded.
func (f *file) bytesTaken() int64 {
	switch {
	case f.isNew():
		return f.backlog
	case f.reading != nil && f.reading.Text.Decoded != nil:
		taken, _ := f.reading.Text.Raw.Seek(0, io.SeekCurrent) // which cannot fail
		return taken
	case f.partition.at.Is(position.Complete):
		return f.partition.at.Stamp.Size
	case f.reading != nil && f.reading.Text.Index != nil:
		return int64(float64(f.stamp.Size) * float64(f.partition.at.Cursor.Offset) / float64(f.reading.Text.Raw.Size()))
	case f.isArchive():
		return 0
	default:
		return f.partition.at.Cursor.Offset
	}
}
