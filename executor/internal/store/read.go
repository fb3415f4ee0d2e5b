package store

import (
	"fmt"

	"tridentctl/executor/internal/store/vfs"
)

// Read returns a snapshot of the store without taking its lock, so it works beside a live
// run and on a read-only folder. It has every commit acknowledged before the call, and
// nothing that is not durable.
func Read(fs vfs.FS, dir string, options Options) (*Snapshot, error) {
	scratch := newScratch(options)
	v, err := folder{fs, dir}.openUnlocked(scratch.cache)
	if err != nil {
		return nil, err
	}
	_, tables, err := v.load(options)
	if err != nil {
		v.close()
		return nil, err
	}
	return newSnapshot(tables, scratch, v.close), nil
}

// Verify checks every byte of the store, without its lock, and describes it.
// replay, which may be nil, sees each record once.
func Verify(fs vfs.FS, dir string, replay func(Record) error) (Report, error) {
	v, err := folder{fs, dir}.openUnlocked(nil)
	if err != nil {
		return Report{}, err
	}
	defer v.close()
	if err := v.verify(replay); err != nil {
		return Report{}, err
	}
	return v.report(), nil
}

// Report describes a sound store.
type Report struct {
	ID            string
	Records       int64 // in the snapshot and the log
	SnapshotBytes int64
	Segments      int
	LogBytes      int64
	SortedFiles   int
	SortedBytes   int64
	TornBytes     int64 // of a write that is under way, or that a crash cut short
}

func (r Report) String() string {
	text := fmt.Sprintf("store %s is sound: records %d, snapshot %d bytes, log %d bytes, segments %d",
		r.ID, r.Records, r.SnapshotBytes, r.LogBytes, r.Segments)
	if r.SortedFiles > 0 {
		text += fmt.Sprintf(", sorted files %d of %d bytes", r.SortedFiles, r.SortedBytes)
	}
	if r.TornBytes > 0 {
		text += fmt.Sprintf("; the last %d bytes are an unfinished write and are ignored", r.TornBytes)
	}
	return text
}
