package store

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"tridentctl/executor/internal/store/corrupt"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/executor/internal/store/vfs/simfs"
)

const firstLog = "store-000000000001.log"

// recordStarts returns where each record of a sound file starts, after a 0 for the file header.
func recordStarts(content []byte) []int64 {
	starts := []int64{0}
	for at := int64(fileHeaderSize); at < int64(len(content)); at += recordHeaderSize + decodeRecordHeader(content[at:]).length {
		starts = append(starts, at)
	}
	return starts
}

// holder returns the index of the last start at or before offset.
func holder(starts []int64, offset int) int {
	i, _ := slices.BinarySearch(starts, int64(offset)+1)
	return i - 1
}

func flipped(content []byte, at int) []byte {
	content = slices.Clone(content)
	content[at] ^= 1 << (at % 8)
	return content
}

// isCorrupt checks that every way in names the place, and that none changes the evidence.
func isCorrupt(disk *simfs.FS, name string, offset int64) error {
	fs := disk.With(func(op simfs.Op) error {
		if slices.Contains([]simfs.Kind{simfs.Create, simfs.Write, simfs.Truncate, simfs.Rename, simfs.Remove}, op.Kind) {
			return errors.New("a damaged store must be left alone")
		}
		return nil
	})
	place := fmt.Sprintf("%s at offset %d:", pathOf(name), offset)
	if offset == corrupt.WholeFile {
		place = pathOf(name) + ":"
	}
	_, verify := Verify(fs, dir, nil)
	_, open := Open(fs, dir, new(history).options())
	for _, err := range []error{verify, open, Backup(fs, dir, copyDir)} {
		if corrupt := new(corrupt.Error); !errors.As(err, &corrupt) || !strings.Contains(err.Error(), place) {
			return errors.Join(fmt.Errorf("want corruption of %s", place), err)
		}
	}
	if disk.Handles() > 0 {
		return errors.New("files are still open")
	}
	return nil
}

// closedStore has a snapshot and two segments.
func closedStore(t *testing.T) (*simfs.FS, []entry) {
	disk := simfs.New()
	c := started(t, disk, "3c11")
	must(t, c.store.rotate()) // as a compaction that was abandoned; the writer is idle
	must(t, errors.Join(c.follow("12u"), c.close()))
	return disk, c.store.manifest.files
}

func TestEveryFlippedByteOfAClosedStoreIsCorruption(t *testing.T) {
	disk, files := closedStore(t)
	for _, e := range files {
		content := readFile(t, disk, e.name())
		starts := recordStarts(content)
		for at := range content {
			if err := isCorrupt(withFile(t, disk, e.name(), flipped(content, at)), e.name(), starts[holder(starts, at)]); err != nil {
				t.Fatalf("byte %d: %v", at, err)
			}
		}
	}
	content := readFile(t, disk, manifestName)
	for at := range content {
		must(t, isCorrupt(withFile(t, disk, manifestName, flipped(content, at)), manifestName, 0))
		must(t, isCorrupt(withFile(t, disk, manifestName, content[:at]), manifestName, 0))
	}
}

func TestEveryShortenedFileOfAClosedStoreIsCorruption(t *testing.T) {
	disk, files := closedStore(t)
	for i, e := range files {
		content := readFile(t, disk, e.name())
		starts := recordStarts(content)
		for size := range content {
			if err := isCorrupt(withFile(t, disk, e.name(), content[:size]), e.name(), starts[holder(starts, size)]); err != nil {
				t.Fatalf("%d bytes: %v", size, err)
			}
		}
		if i < len(files)-1 {
			must(t, isCorrupt(withFile(t, disk, e.name(), append(content, 0)), e.name(), e.length))
		}
	}
}

func TestMissingForeignAndStaleFilesAreCorruption(t *testing.T) {
	disk, files := closedStore(t)
	other, _ := closedStore(t)
	names := []string{manifestName}
	for _, e := range files {
		names = append(names, e.name())
		must(t, isCorrupt(withFile(t, disk, e.name(), readFile(t, other, e.name())), e.name(), 0))
	}
	for _, name := range names {
		without := disk.Kill()
		must(t, without.Remove(pathOf(name)))
		must(t, isCorrupt(without, name, corrupt.WholeFile))
	}
	must(t, isCorrupt(withFile(t, disk, manifestName, manifest{version: formatVersion, files: files[:2]}.encode()), manifestName, corrupt.WholeFile))
	must(t, isCorrupt(withFile(t, disk, manifestName, manifest{version: formatVersion, files: []entry{files[0], files[2]}}.encode()), manifestName, manifestHeaderSize))
}

// After a kill, a record is vouched for by one that was written after its sync. Here
// the third record has no such witness, and the fourth and fifth were never synced.
func TestFlippedByteAfterAKillIsTornOnlyIfNeverProvenSynced(t *testing.T) {
	disk := simfs.New()
	c := started(t, disk, "11")
	must(t, c.follow("uuu"))
	content := readFile(t, disk, firstLog)
	starts := recordStarts(content)
	for at := range content {
		damaged, i := withFile(t, disk, firstLog, flipped(content, at)), holder(starts, at)
		var err error
		if i <= 2 {
			err = isCorrupt(damaged, firstLog, starts[i])
		} else {
			err = isTorn(damaged, i-1, int64(len(content))-starts[i])
		}
		if err != nil {
			t.Fatalf("byte %d: %v", at, err)
		}
	}
	for size := fileHeaderSize; size < len(content); size++ {
		i := holder(starts, size)
		must(t, isTorn(withFile(t, disk, firstLog, content[:size]), i-1, int64(size)-starts[i]))
	}
}

func isTorn(disk *simfs.FS, records int, tornBytes int64) error {
	if report, err := Verify(disk, dir, nil); err != nil || report.TornBytes != tornBytes {
		return errors.Join(err, fmt.Errorf("%v; want %d torn bytes", report, tornBytes))
	}
	return recovers(disk, promise{history(strings.Repeat("a", records)), records, records})
}

// The search for a witness reads in blocks, and must find one that lies across two.
func TestWitnessIsFoundAtAnyDistance(t *testing.T) {
	for size := readBlockSize - 3*recordHeaderSize; size < readBlockSize; size += 5 {
		disk := simfs.New()
		c := started(t, disk, "")
		must(t, c.store.Append(Record{{Kind: 's', Data: make([]byte, size)}}).Wait())
		must(t, c.store.Append(nil).Wait())
		must(t, isCorrupt(withFile(t, disk, firstLog, flipped(readFile(t, disk, firstLog), fileHeaderSize)), firstLog, fileHeaderSize))
	}
}

func TestCopyOfTheLogInsideATornRecordIsNoWitness(t *testing.T) {
	disk := simfs.New()
	c := started(t, disk, "1")
	end := int64(len(readFile(t, disk, firstLog)))
	later := disk.Kill()
	must(t, (&client{promised: c.promise()}).run(later, "111"))
	must(t, c.store.AppendUnsynced(Record{{Data: readFile(t, later, firstLog)}}).Wait())
	content := readFile(t, disk, firstLog)
	must(t, isTorn(withFile(t, disk, firstLog, flipped(content, int(end))), 1, int64(len(content))-end))
}

// misreading garbles the first read of one byte of the first segment, as a bad cable might.
type misreading struct {
	vfs.FS
	at int64
}

type misreadFile struct {
	vfs.File
	at *int64
}

func (m *misreading) Open(path string) (vfs.File, error) {
	file, err := m.FS.Open(path)
	if path == pathOf(firstLog) {
		file = misreadFile{file, &m.at}
	}
	return file, err
}

func (f misreadFile) ReadAt(dst []byte, offset int64) (int, error) {
	n, err := f.File.ReadAt(dst, offset)
	if at := *f.at - offset; at >= 0 && at < int64(n) {
		dst[at], *f.at = ^dst[at], -1
	}
	return n, err
}

func TestOneBadReadDoesNotCostTheCommitsAfterIt(t *testing.T) {
	disk := simfs.New()
	p := started(t, disk, "1111").promise()
	must(t, (&client{promised: p}).run(&misreading{disk.Kill(), fileHeaderSize + recordHeaderSize}, ""))
}

func TestNewerFormatIsRefusedAndLeftAlone(t *testing.T) {
	disk, _ := closedStore(t)
	newer := append(le.AppendUint32([]byte(manifestMagic), formatVersion+1), "any layout"...)
	newer = le.AppendUint32(newer, crc32.Checksum(newer, castagnoli))
	disk = withFile(t, disk, manifestName, newer)
	before, err := disk.List(dir)
	must(t, err)
	_, read := readHistory(disk, dir)
	for _, err := range []error{read, (&client{}).open(disk), Backup(disk, dir, copyDir)} {
		if !errors.Is(err, ErrNewerFormat) || !strings.Contains(err.Error(), "format version 3, and this one reads up to version 2") {
			t.Errorf("got %v", err)
		}
	}
	if after, _ := disk.List(dir); !slices.Equal(before, after) || !bytes.Equal(readFile(t, disk, manifestName), newer) {
		t.Errorf("the folder changed from %v to %v", before, after)
	}
}

func TestRunThatReloadsKnowsItsLastCommitIsNoTornTail(t *testing.T) {
	disk := simfs.New()
	c := started(t, disk, "1")
	file, err := disk.OpenWrite(pathOf(firstLog))
	must(t, err)
	must(t, errors.Join(file.Truncate(fileHeaderSize+1), file.Close()))
	if _, isCorrupt := errors.AsType[*corrupt.Error](c.reload()); !isCorrupt {
		t.Error("the damage went unreported")
	}
}
