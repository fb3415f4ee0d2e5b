package file

import (
	"bytes"
	"errors"
	"time"

	"tridentctl/plugins/format"
)

// errMoved means that a path no longer leads to the file that was listed there.
var errMoved = errors.New("the file has moved")

// file is an inode that the spout knows of.
type file struct {
	location
	compression compression
	inode       inode
	stamp       stamp
	changed     time.Time // when the stamp last moved
	track       *track    // nil while the file is empty or waits to be admitted

	place int // among the files that have a track
	// aliased is set if the name in the track's id is another name of this very file.
	aliased bool
	// rewritten is when and how far it was seen to grow towards content that was lost.
	rewritten growth
	// copiedAt is its last change as of when it was found to repeat a file that was read.
	copiedAt time.Time

	// departed is set once `path` no longer matches the file. It is then reached
	// through its descriptor, and drained is set when that first meets its end.
	departed, drained bool
	// backlog is how many bytes `start: latest` passes over.
	backlog int64
	verdict verdict
	// halfWritten is set once an archive has been seen to end too early.
	halfWritten bool
	// toldUnfinished is set once the log has told of a last record that is held back.
	toldUnfinished bool

	descriptor *descriptor
	held       bool // the descriptor stays open, in case the file departs
	reading    *reading

	learned
}

type growth struct {
	at  time.Time
	end int64
}

// learned is what holds for one stamp of a file.
type learned struct {
	head     []byte // nil until read
	verified bool   // the file matches its track's position
	refuted  mark   // a mark that the file does not match, whatever its stamp suggests
	idle     idleness
}

// idleness is why another read would give nothing.
type idleness uint8

const (
	notIdle    idleness = iota
	awaitsLine          // the last line has no end yet
	awaitsRest          // the archive is half written
	exhausted
)

func (f *file) isArchive() bool { return f.compression != uncompressed }

// isNew reports whether nothing of the file's content has been read.
func (f *file) isNew() bool { return f.track == nil || !f.track.at.started() }

func (f *file) observe(s stamp, now time.Time) {
	if s == f.stamp {
		return
	}
	if s.size < f.stamp.size {
		f.backlog = 0
	}
	f.stamp, f.changed, f.learned = s, now, learned{}
}

// open makes sure that the file has a descriptor, and takes its stamp anew.
func (f *file) open(now time.Time) error {
	if f.descriptor == nil {
		d, err := openDescriptor(f.path)
		if isAbsent(err) {
			return errMoved
		} else if err != nil {
			return err
		}
		f.descriptor = d
	}
	status, err := f.descriptor.stat()
	if err == nil && (status.inode != f.inode || !status.regular) {
		err = errMoved
	}
	if err != nil {
		f.close()
		return err
	}
	f.observe(status.stamp, now)
	return nil
}

// refresh takes the file's stamp anew.
func (f *file) refresh(now time.Time) error {
	if f.departed && f.descriptor != nil {
		return f.open(now)
	}
	status, err := statPath(f.path)
	if isAbsent(err) || err == nil && status.inode != f.inode {
		return errMoved
	}
	if err == nil {
		f.observe(status.stamp, now)
	}
	return err
}

// rest closes the descriptor unless it is still needed.
func (f *file) rest() {
	if f.descriptor != nil && !f.held && f.reading == nil {
		f.descriptor.close()
		f.descriptor = nil
	}
}

func (f *file) stopReading() {
	if f.reading != nil {
		f.reading.close()
		f.reading = nil
	}
	f.rest()
}

func (f *file) close() {
	f.held = false
	f.stopReading()
}

// text opens the first size bytes of a file that has a descriptor.
func (f *file) text(size int64, input *format.Input) (*text, error) {
	return openText(f.descriptor, f.path, size, f.compression, input)
}

// inspect lends the file's text, from its start.
func (s *source) inspect(f *file, look func(*text) error) error {
	return s.inspectAs(f, s.settings, look)
}

// inspectAs is inspect with the encoding of other settings.
func (s *source) inspectAs(f *file, as *settings, look func(*text) error) error {
	if err := f.open(s.clock.now()); err != nil {
		return err
	}
	defer f.rest()
	t, err := f.text(f.stamp.size, as.input)
	if err != nil {
		return err
	}
	defer t.free()
	return look(t)
}

// head returns the first window of a file's text.
func (s *source) head(f *file) ([]byte, error) {
	if f.head != nil {
		return f.head, nil
	}
	err := s.inspect(f, func(t *text) error {
		head, err := t.head()
		if err == nil {
			f.head = append([]byte{}, head...)
		}
		return err
	})
	return f.head, err
}

// headAs is head with the encoding of other settings.
func (s *source) headAs(f *file, as *settings) (head []byte, err error) {
	if as.encoding == s.encoding {
		return s.head(f)
	}
	err = s.inspectAs(f, as, func(t *text) (err error) {
		head, err = t.head()
		return err
	})
	return head, err
}

// window returns the bytes of a file's text before offset, or before its end if
// that comes first, and where they end.
func (s *source) window(f *file, offset int64) (window []byte, end int64, err error) {
	err = s.inspect(f, func(t *text) error {
		found, err := t.seek(offset)
		window, end = bytes.Clone(found), t.offset
		return err
	})
	return window, end, err
}
