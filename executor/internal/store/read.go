package store

import (
	"fmt"

	"tridentctl/executor/internal/store/vfs"
)

// Read replays the store without taking its lock, so it works beside a live run and on
// a read-only folder. It sees every commit acknowledged before the call, and nothing
// that is not durable. start, which may be nil, is called before each attempt.
// A record's bytes are lent for the call to replay.
func Read(fs vfs.FS, dir string, start func(), replay func(Record) error) error {
	_, err := read(folder{fs, dir}, start, replay)
	return err
}

// Verify checks every byte of the store as Read does, and describes it.
// replay, which may be nil, sees each record once.
func Verify(fs vfs.FS, dir string, replay func(Record) error) (Report, error) {
	return read(folder{fs, dir}, nil, replay)
}

func read(d folder, start func(), replay func(Record) error) (Report, error) {
	v, err := d.openUnlocked(start)
	if err != nil {
		return Report{}, err
	}
	defer v.close()
	if err := v.replayDurable(replay); err != nil {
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
	TornBytes     int64 // of a write that is under way, or that a crash cut short
}

func (r Report) String() string {
	text := fmt.Sprintf("store %s is sound: records %d, snapshot %d bytes, log %d bytes, segments %d",
		r.ID, r.Records, r.SnapshotBytes, r.LogBytes, r.Segments)
	if r.TornBytes > 0 {
		text += fmt.Sprintf("; the last %d bytes are an unfinished write and are ignored", r.TornBytes)
	}
	return text
}
