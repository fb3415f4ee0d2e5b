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
	var expected [][]byte
	if a.edges.offset == 0 {
		expected = append(expected, header)
	}
	for _, delivery := range env.Owed {
		expected = append(expected, delivery.Payload...)
	}
	if err := a.checkExcess(expected); err != nil {
		return err
	}
	if !continues && env.Log != nil {
		env.Log.Warn("the sink's path has changed; earlier rows stay in the old file", "sink", env.Name, "old", last.name, "new", a.name)
	}
	if a.edges.offset == 0 {
		if err := a.write([][]byte{header}); err != nil {
			return err
		}
	}
	return syncFolder(filepath.Dir(a.path))
}

// checkExcess accepts bytes past the delivered ones only if they are the expected
// ones, or the zeros that a crash can leave in their place.
func (a *appender) checkExcess(expected [][]byte) error {
	excess := bufio.NewReader(io.NewSectionReader(a.file, a.edges.offset, a.size-a.edges.offset))
	explained := true
	for _, part := range expected {
		for i := 0; i < len(part) && explained; i++ {
			b, err := excess.ReadByte()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			explained = b == part[i] || b == 0
		}
	}
	if _, err := excess.ReadByte(); explained && errors.Is(err, io.EOF) {
		return nil
	}
	if a.edges.offset == 0 {
		return a.refuse(troubleForeign, 0)
	}
	return a.refuse(troubleLonger, a.edges.offset)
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
