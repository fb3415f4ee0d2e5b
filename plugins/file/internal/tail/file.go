package tail

import (
	"bytes"
	"errors"
	"time"

	"tridentctl/plugins/file/compression"
	"tridentctl/plugins/file/internal/content"
	"tridentctl/plugins/file/internal/disk"
	"tridentctl/plugins/file/internal/identity"
	"tridentctl/plugins/file/internal/position"
	"tridentctl/plugins/file/internal/records"
	"tridentctl/plugins/file/internal/settings"
	"tridentctl/plugins/format"
)

// errMoved means that a path no longer leads to the file that was listed there.
var errMoved = errors.New("the file has moved")

// file is an inode that the spout knows of.
type file struct {
	disk.Location
	compression compression.Kind
	hasIndex    bool // as Parquet does
	inode       disk.Inode
	stamp       disk.Stamp
	changed     time.Time  // when the stamp last moved
	partition   *partition // nil while the file is empty or waits to be admitted

	place int // among the files that have a partition
	// aliased is set if the name in the partition's id is another name of this very file.
	aliased bool
	// rewritten is its last large growth while it starts like content that has lost its file.
	rewritten growth
	// copiedAt is set if it repeats a file that was read. The wait for a rename counts from then.
	copiedAt time.Time

	// unlisted is set once `path` no longer matches the file. It is then reached
	// through its descriptor, and drained is set when that first meets its end.
	unlisted, drained bool
	// backlog is how many bytes `start: latest` passes over.
	backlog   int64
	admission admission
	// halfWritten is set once an archive has been seen to end too early.
	halfWritten bool
	// wasCut is set from when the file shrinks until it is read on, or turns out to have other content.
	wasCut bool
	// toldUnfinished is set once the log has told of a last record that is held back.
	toldUnfinished bool

	descriptor *disk.File
	held       bool // the descriptor stays open, in case it leaves `path`
	reading    *records.Reader

	cached
}

type growth struct {
	at  time.Time
	end int64
}

// cached is what holds for one stamp of a file.
type cached struct {
	head       []byte               // nil until read
	verified   bool                 // the file matches its partition's position
	mismatched identity.Fingerprint // a fingerprint that the file does not match, whatever its stamp suggests
	idle       idleness
}

// idleness is why another read would give nothing.
type idleness uint8

const (
	notIdle     idleness = iota
	awaitsLine           // the last line has no end yet
	awaitsQuiet          // the last record may get more lines
	awaitsRest           // the archive is half written
	exhausted
)

// isArchive reports whether the file is of use only once it is whole, and does not grow after that.
func (f *file) isArchive() bool { return f.compression != compression.None || f.hasIndex }

// isNew reports whether nothing of the file's content has been read.
func (f *file) isNew() bool { return f.partition == nil || !f.partition.at.Started() }

func (f *file) observe(s disk.Stamp, now time.Time) {
	if s == f.stamp {
		return
	}
	if s.Size < f.stamp.Size {
		f.backlog, f.wasCut = 0, !f.isNew()
	}
	f.stamp, f.changed, f.cached = s, now, cached{}
}

// open makes sure that the file has a descriptor, and takes its stamp anew.
func (f *file) open(now time.Time) error {
	if f.descriptor == nil {
		d, err := disk.Open(f.Path)
		if disk.IsAbsent(err) {
			return errMoved
		} else if err != nil {
			return err
		}
		f.descriptor = d
	}
	status, err := f.descriptor.Stat()
	if err == nil && (status.Inode != f.inode || !status.Regular) {
		err = errMoved
	}
	if err != nil {
		f.close()
		return err
	}
	f.observe(status.Stamp, now)
	return nil
}

// refresh takes the file's stamp anew.
func (f *file) refresh(now time.Time) error {
	if f.unlisted && f.descriptor != nil {
		return f.open(now)
	}
	status, err := disk.Stat(f.Path)
	if disk.IsAbsent(err) || err == nil && status.Inode != f.inode {
		return errMoved
	}
	if err == nil {
		f.observe(status.Stamp, now)
	}
	return err
}

// closeIfUnused closes the descriptor unless it is still needed.
func (f *file) closeIfUnused() {
	if f.descriptor != nil && !f.held && f.reading == nil {
		f.descriptor.Close()
		f.descriptor = nil
	}
}

func (f *file) stopReading() {
	if f.reading != nil {
		f.reading.Close()
		f.reading = nil
	}
	f.closeIfUnused()
}

func (f *file) close() {
	f.held = false
	f.stopReading()
}

// text opens the first size bytes of a file that has a descriptor.
func (f *file) text(size int64, input *format.Input) (*content.Text, error) {
	return content.Open(f.descriptor, f.Path, size, f.compression, input)
}

// inspect lends the file's text, from its start.
func (s *source) inspect(f *file, look func(*content.Text) error) error {
	return s.inspectAs(f, s.Settings, look)
}

// inspectAs is inspect with the encoding of other settings.
func (s *source) inspectAs(f *file, as *settings.Settings, look func(*content.Text) error) error {
	if err := f.open(s.clock.now()); err != nil {
		return err
	}
	defer f.closeIfUnused()
	t, err := f.text(f.stamp.Size, as.Input)
	if err != nil {
		return err
	}
	defer t.Free()
	return look(t)
}

// head returns the first window of a file's text.
func (s *source) head(f *file) ([]byte, error) {
	if f.head != nil {
		return f.head, nil
	}
	err := s.inspect(f, func(t *content.Text) error {
		head, err := t.Head()
		if err == nil {
			f.head = append([]byte{}, head...)
		}
		return err
	})
	return f.head, err
}

// headAs is head with the encoding of other settings.
func (s *source) headAs(f *file, as *settings.Settings) (head []byte, err error) {
	if as.Encoding == s.Encoding {
		return s.head(f)
	}
	err = s.inspectAs(f, as, func(t *content.Text) (err error) {
		head, err = t.Head()
		return err
	})
	return head, err
}

// window returns the bytes of a file's text before offset, or before its end if
// that comes first, and where they end.
func (s *source) window(f *file, offset int64) (window []byte, end int64, err error) {
	err = s.inspect(f, func(t *content.Text) error {
		found, err := t.SkipTo(offset)
		window, end = bytes.Clone(found), t.Offset
		return err
	})
	return window, end, err
}

// read starts at a position in an open file as it was when it had a size and a time of modification.
// It goes no further in the text than stop. Name is for `meta: path`.
func (s *source) read(f *file, name string, size, modified int64, from position.Position, stop int64) (*records.Reader, error) {
	t, err := f.text(size, s.Input)
	if err != nil {
		return nil, err
	}
	asRead := f.stamp
	asRead.Size, asRead.Modified = size, modified
	r, err := records.NewReader(t, s.Input, s.env, disk.Location{Name: name, Path: f.Path}, asRead, from, stop)
	if err != nil {
		return nil, err
	}
	s.readings++
	r.OnClose, r.ReadsAhead = func() { s.readings-- }, true
	return r, nil
}
