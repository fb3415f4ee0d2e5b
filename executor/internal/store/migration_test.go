package store

import (
	"errors"
	"fmt"
	"sync/atomic"
	"syscall"
	"testing"

	"tridentctl/executor/internal/store/vfs/simfs"
)

// version1 returns a store of that format, whose snapshot and log both have parts.
func version1(t *testing.T) (*simfs.FS, promise) {
	disk := simfs.New()
	must(t, disk.MkdirAll(dir))
	var h history
	m := manifest{version: 1, files: []entry{newEntry(snapshotFile, 2), newEntry(logFile, 2)}}
	for i, e := range m.files {
		var records []Record
		for range 5 {
			records, h = append(records, h.next('a')), h+"a"
		}
		file, err := disk.Create(pathOf(e.name()))
		must(t, err)
		m.files[i].length, err = writeRecords(steppedFile{File: file, abandon: new(atomic.Bool)}, e, records)
		must(t, errors.Join(err, file.Close()))
	}
	must(t, folder{disk, dir}.writeManifest(m))
	return disk, promise{h, len(h), len(h)}
}

func migrate(fs *simfs.FS, migrating func(int64)) error {
	var h history
	options := h.options()
	options.Migrating = migrating
	s, err := Open(fs, dir, options)
	if err != nil {
		return err
	}
	s.Compact(Checkpoint{Records: h.snapshot()})
	if err = s.AwaitCompaction(); err == nil && s.IsOldFormat() {
		err = errors.New("the format is still old")
	}
	return errors.Join(err, s.Close())
}

func migratesAndRecovers(disk *simfs.FS, p promise) error {
	return errors.Join(isReadable(disk, p), migrate(disk, nil), recovers(disk, p))
}

func TestCrashAtEveryOperationOfAMigration(t *testing.T) {
	disk, p := version1(t)
	all, err := moments(disk, &client{promised: p}, pass, func(fs *simfs.FS) error { return migrate(fs, nil) })
	must(t, errors.Join(err, allRecover(all, 9, migratesAndRecovers)))
}

func TestFailureAtEveryOperationOfAMigration(t *testing.T) {
	before, p := version1(t)
	failEach(t, false, func(hook simfs.Hook, failed *atomic.Pointer[simfs.Op]) error {
		disk := before.Kill()
		err := migrate(disk.With(hook), nil)
		return errors.Join(reported(disk, failed.Load(), err), moment{"the end", disk, p}.endings(0, 3, migratesAndRecovers))
	})
}

func TestAMigrationSaysWhatItNeedsAndAFullDiskLeavesVersion1(t *testing.T) {
	before, p := version1(t)
	for free := int64(0); ; free += 11 {
		disk, need := before.Kill(), int64(0)
		disk.SetFree(free)
		err := migrate(disk, func(bytes int64) {
			if disk.Used() == before.Used() {
				need = bytes
			}
		})
		if need < free {
			t.Fatalf("it announced %d bytes, and %d were tried", need, free)
		}
		if err == nil {
			return
		}
		if m, _ := (folder{disk, dir}).readManifest(); !errors.Is(err, syscall.ENOSPC) || m.version != 1 {
			t.Fatalf("with %d bytes: version %d, %v", free, m.version, err)
		}
		must(t, migratesAndRecovers(disk.Kill(), p))
	}
}

func TestVersion1IsReadAndCopiedUnchanged(t *testing.T) {
	disk, p := version1(t)
	readOnly := disk.With(func(op simfs.Op) error {
		if op.Changes() && op.Kind != simfs.Sync {
			return fmt.Errorf("unwanted %v", op)
		}
		return nil
	})
	must(t, errors.Join(isReadable(readOnly, p), Backup(disk, dir, copyDir), wholeOrRefused(disk, p)))
	if m, err := (folder{disk, copyDir}).readManifest(); err != nil || m.version != 1 {
		t.Errorf("the copy has version %d: %v", m.version, err)
	}
}
