package sink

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

	"tridentctl/internal/directio"
	"tridentctl/plugins"
	"tridentctl/plugins/file/internal/disk"
	"tridentctl/plugins/file/internal/identity"
)

// appendSink writes each delivery at the length that the one before it left. A
// delivery that a crash interrupted is so written over itself, and nothing is
// ever truncated.
type appendSink struct{ destination }

// appender is an open appendSink.
type appender struct {
	destination
	file    *os.File
	windows identity.Windows // of what has been delivered
	size    int64            // of the file; larger while pending output is being written again
	// owedEnd is how far a run that this one has replaced may yet write, with the same bytes.
	owedEnd int64
	failed  error
}

func (s *appendSink) Open(_ context.Context, env plugins.SinkEnv) (plugins.SinkWriter, error) {
	last, err := decodeReceipt(env.Receipt)
	if err != nil {
		return nil, err
	}
	if err := checkRegular(s.path); err != nil {
		return nil, err
	}
	a := &appender{destination: s.destination}
	if err := a.open(last, env.Confirm != nil); err != nil {
		return nil, err
	}
	if err := a.recover(last, env); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// CheckEdit implements plugins.CheckingSink.
func (s *appendSink) CheckEdit(stored []byte, isPending bool) error {
	last, err := decodeReceipt(stored)
	switch {
	case err != nil:
		return err
	case last.name != s.name:
		return s.checkNewFile(last, isPending)
	case s.hasOtherHeadings(last):
		return s.refuse(conflictHeadings, last.end.Offset)
	}
	return nil
}

// checkNewFile looks at a file that the last receipt does not name. One that cannot be read is left to Open.
func (s *appendSink) checkNewFile(last receipt, isPending bool) error {
	if status, err := disk.Stat(s.path); err != nil || !status.Regular {
		return nil
	}
	file, err := os.Open(s.path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	if isMoved, _ := last.end.IsIn(file); isMoved && last.end.Offset > 0 {
		if s.hasOtherHeadings(last) {
			return s.refuse(conflictHeadings, last.end.Offset)
		}
		return nil
	}
	if isEmpty, err := isExplained(file, s.output.Header(), nil); !isEmpty && !isPending && err == nil {
		return s.refuse(conflictForeign, 0)
	}
	return nil
}

func (d destination) hasOtherHeadings(last receipt) bool {
	return last.end.Offset > 0 && last.header != xxh3.Hash(d.output.Header())
}

func (a *appender) open(last receipt, isReplicated bool) (err error) {
	if _, err := os.Stat(a.path); last.name == a.name && disk.IsAbsent(err) {
		return a.refuse(conflictMissing, last.end.Offset)
	}
	if err := makeFolder(filepath.Dir(a.path)); err != nil {
		return err
	}
	if a.file, err = os.OpenFile(a.path, os.O_RDWR|os.O_CREATE, 0o666); err != nil {
		return err
	}
	// A file system without locks still has the checks of length. With a replica, the lock may be that
	// of a paused run that has been replaced, which can only write the same bytes in the same place.
	if errors.Is(unix.Flock(int(a.file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) && !isReplicated {
		return errors.Join(fmt.Errorf("another sink or run is writing to %s; give each its own path", a.path), a.Close())
	}
	return nil
}

// recover checks that the file holds what was delivered and at most what is pending.
func (a *appender) recover(last receipt, env plugins.SinkEnv) (err error) {
	if a.size, err = a.file.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	header := a.output.Header()
	continues, err := last.end.IsIn(a.file)
	switch {
	case err != nil:
		return err
	case continues && a.hasOtherHeadings(last):
		return a.refuse(conflictHeadings, last.end.Offset)
	case !continues && last.name == a.name:
		return a.refuse(conflictChanged, last.end.Offset)
	case continues:
		if a.windows, err = identity.ReadWindows(a.file, last.end.Offset); err != nil {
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
	if a.windows.Offset == 0 {
		if err := a.write([][]byte{header}); err != nil {
			return err
		}
	}
	if env.Confirm != nil {
		a.owedEnd = a.windows.Offset + sizeOf(env.Owed)
	}
	return disk.SyncFolder(filepath.Dir(a.path))
}

func sizeOf(deliveries []plugins.Delivery) (size int64) {
	for _, delivery := range deliveries {
		for _, part := range delivery.Payload {
			size += int64(len(part))
		}
	}
	return size
}

func (a *appender) checkExcess(pending []plugins.Delivery) error {
	var header []byte
	if a.windows.Offset == 0 {
		header = a.output.Header()
	}
	explained, err := isExplained(io.NewSectionReader(a.file, a.windows.Offset, a.size-a.windows.Offset), header, pending)
	switch {
	case explained || err != nil:
		return err
	case a.windows.Offset == 0:
		return a.refuse(conflictForeign, 0)
	default:
		return a.refuse(conflictLonger, a.windows.Offset)
	}
}

// isExplained reports whether excess is a start of the header and the pending output,
// or the zeros that a crash can leave in their place.
func isExplained(excess io.Reader, header []byte, pending []plugins.Delivery) (bool, error) {
	parts := [][]byte{header}
	for _, delivery := range pending {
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

// leave checks that the sink may move on from the file of its last receipt: pending
// rows that a crash left there would otherwise be in both files.
func (a *appender) leave(last receipt, env plugins.SinkEnv) error {
	path := disk.Locate(a.folder, last.name).Path
	if old, err := disk.Open(path); err == nil {
		defer old.Close()
		status, _ := old.Stat()
		excess := io.NewSectionReader(old, last.end.Offset, status.Stamp.Size-last.end.Offset)
		if status.Stamp.Size > last.end.Offset {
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
	return receipt{end: a.windows.Fingerprint(), header: xxh3.Hash(a.output.Header()), name: a.name}.encode(), nil
}

// checkUntouched stops rows from going to a file that was moved, or over what someone else wrote.
func (a *appender) checkUntouched() error {
	own, err := a.file.Stat()
	if err != nil {
		return err
	}
	named, err := os.Stat(a.path)
	switch {
	case disk.IsAbsent(err):
		return a.refuse(conflictMissing, a.windows.Offset)
	case err != nil:
		return err
	case !os.SameFile(own, named) || own.Size() < a.size:
		return a.refuse(conflictChanged, a.windows.Offset)
	case own.Size() > max(a.size, a.owedEnd):
		return a.refuse(conflictLonger, a.windows.Offset)
	}
	return nil
}

func (a *appender) write(parts [][]byte) error {
	out := directio.NewWriter(a.file, a.windows.Offset)
	for _, part := range parts {
		_, _ = out.Write(part) // The writer keeps its first error for Flush.
		a.windows.Add(part)
	}
	if err := out.Flush(); err != nil {
		return err
	}
	a.size = max(a.size, a.windows.Offset)
	return a.file.Sync()
}

func (*appender) Idempotent() {}

func (a *appender) Close() error { return a.file.Close() }
