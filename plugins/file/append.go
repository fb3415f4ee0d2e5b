package file

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"

	"tridentctl/plugins"
)

// appendSink writes each delivery at the length that the one before it left. A
// delivery that a crash interrupted is so written over itself, and nothing is
// ever truncated.
type appendSink struct{ destination }

// appender is an open appendSink.
type appender struct {
	destination
	file   *os.File
	out    *bufio.Writer
	edges  edges // of what has been delivered
	size   int64 // of the file; larger while owed output is being written again
	failed error
}

func (s *appendSink) Open(_ context.Context, env plugins.SinkEnv) (plugins.SinkWriter, error) {
	last, err := decodeReceipt(env.Receipt)
	if err != nil {
		return nil, err
	}
	if err := checkRegular(s.path); err != nil {
		return nil, err
	}
	a := &appender{destination: s.destination, out: bufio.NewWriterSize(nil, 64<<10)}
	if err := a.open(last); err != nil {
		return nil, err
	}
	if err := a.recover(last, env); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

func (a *appender) open(last receipt) (err error) {
	if _, err := os.Stat(a.path); last.name == a.name && isAbsent(err) {
		return a.refuse(troubleMissing, last.end.offset)
	}
	if err := makeFolder(filepath.Dir(a.path)); err != nil {
		return err
	}
	if a.file, err = os.OpenFile(a.path, os.O_RDWR|os.O_CREATE, 0o666); err != nil {
		return err
	}
	// A file system without locks still has the checks of length.
	if errors.Is(unix.Flock(int(a.file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		return errors.Join(fmt.Errorf("another sink or run is writing to %s; give each its own path", a.path), a.Close())
	}
	return nil
}

// recover checks that the file holds what was delivered and at most what is owed.
func (a *appender) recover(last receipt, env plugins.SinkEnv) (err error) {
	if a.size, err = a.file.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	header := a.output.Header()
	continues, err := last.end.isIn(a.file)
	switch {
	case err != nil:
		return err
	case continues && last.end.offset > 0 && last.header != xxh3.Hash(header):
		return a.refuse(troubleHeadings, last.end.offset)
	case !continues && last.name == a.name:
		return a.refuse(troubleChanged, last.end.offset)
	case continues:
		if a.edges, err = readEdges(a.file, last.end.offset); err != nil {
			return err
		}
	}
	if err := a.checkExcess(env.Owed); err != nil {
		return err
	}
	if !continues {
		if err := a.leave(last, env); err != nil {
			return err
		}
	}
	if a.edges.offset == 0 {
		if err := a.write([][]byte{header}); err != nil {
			return err
		}
	}
	return syncFolder(filepath.Dir(a.path))
}

func (a *appender) checkExcess(owed []plugins.Delivery) error {
	var header []byte
	if a.edges.offset == 0 {
		header = a.output.Header()
	}
	explained, err := isExplained(io.NewSectionReader(a.file, a.edges.offset, a.size-a.edges.offset), header, owed)
	switch {
	case explained || err != nil:
		return err
	case a.edges.offset == 0:
		return a.refuse(troubleForeign, 0)
	default:
		return a.refuse(troubleLonger, a.edges.offset)
	}
}

// isExplained reports whether excess is a start of the header and the owed output,
// or the zeros that a crash can leave in their place.
func isExplained(excess io.Reader, header []byte, owed []plugins.Delivery) (bool, error) {
	parts := [][]byte{header}
	for _, delivery := range owed {
		parts = append(parts, delivery.Payload...)
	}
	found := bufio.NewReader(excess)
	for _, part := range parts {
		for _, want := range part {
			if b, err := found.ReadByte(); err != nil {
				return endsHere(err)
			} else if b != want && b != 0 {
				return false, nil
			}
		}
	}
	_, err := found.ReadByte()
	return endsHere(err)
}

func endsHere(err error) (bool, error) {
	if errors.Is(err, io.EOF) {
		return true, nil
	}
	return false, err
}

// leave checks that the sink may move on from the file of its last receipt: owed
// rows that a crash left there would otherwise be in both files.
func (a *appender) leave(last receipt, env plugins.SinkEnv) error {
	path := locate(a.folder, last.name).path
	if old, err := openDescriptor(path); err == nil {
		defer old.close()
		status, _ := old.stat()
		excess := io.NewSectionReader(old, last.end.offset, status.stamp.size-last.end.offset)
		if status.stamp.size > last.end.offset {
			if unfinished, _ := isExplained(excess, nil, env.Owed); unfinished {
				return fmt.Errorf("the last run stopped while writing to %s; run once with that path before changing it", path)
			}
		}
	}
	if env.Log != nil {
		env.Log.Warn("the sink's path has changed; earlier rows stay in the old file", "sink", env.Name, "old", path, "new", a.path)
	}
	return nil
}

func (a *appender) Deliver(_ context.Context, delivery plugins.Delivery) ([]byte, error) {
	if a.failed == nil {
		a.failed = a.checkUntouched()
	}
	if a.failed == nil {
		a.failed = a.write(delivery.Payload)
	}
	if a.failed != nil {
		return nil, a.failed
	}
	return receipt{end: a.edges.mark(), header: xxh3.Hash(a.output.Header()), name: a.name}.encode(), nil
}

// checkUntouched stops rows from going to a file that was moved, or over what someone else wrote.
func (a *appender) checkUntouched() error {
	own, err := a.file.Stat()
	if err != nil {
		return err
	}
	named, err := os.Stat(a.path)
	switch {
	case isAbsent(err):
		return a.refuse(troubleMissing, a.edges.offset)
	case err != nil:
		return err
	case !os.SameFile(own, named) || own.Size() < a.size:
		return a.refuse(troubleChanged, a.edges.offset)
	case own.Size() > a.size:
		return a.refuse(troubleLonger, a.edges.offset)
	}
	return nil
}

func (a *appender) write(parts [][]byte) error {
	a.out.Reset(io.NewOffsetWriter(a.file, a.edges.offset))
	for _, part := range parts {
		_, _ = a.out.Write(part) // A bufio.Writer keeps its first error for Flush.
		a.edges.add(part)
	}
	if err := a.out.Flush(); err != nil {
		return err
	}
	a.size = max(a.size, a.edges.offset)
	return a.file.Sync()
}

func (a *appender) Close() error { return a.file.Close() }
