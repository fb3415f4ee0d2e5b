package simfs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"tridentctl/executor/internal/store/vfs"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// listing shows a folder as "name=content name=content".
func listing(disk vfs.FS, dir string) string {
	var files []string
	for _, name := range must(disk.List(dir)) {
		file := must(disk.Open(filepath.Join(dir, name)))
		files = append(files, name+"="+string(must(io.ReadAll(io.NewSectionReader(file, 0, 1<<20)))))
		check(file.Close())
	}
	return strings.Join(files, " ")
}

// withFile returns a disk whose file d/a durably holds "old".
func withFile() (*FS, vfs.File) {
	disk := New()
	check(disk.MkdirAll("d"))
	file := must(disk.Create("d/a"))
	must(file.WriteAt([]byte("old"), 0))
	check(file.Sync())
	check(disk.SyncDir("d"))
	return disk, file
}

func outcomes(disk *FS) map[string]bool {
	seen := map[string]bool{}
	for _, loss := range Losses(1, 600) {
		seen[listing(disk.Crash(loss), "d")] = true
	}
	return seen
}

func TestBehavesAsTheRealFilesystem(t *testing.T) {
	story := func(disk vfs.FS, dir string) string {
		path := func(name string) string { return filepath.Join(dir, name) }
		_, noFolder := disk.List(dir)
		check(disk.MkdirAll(dir))
		_, noFile := disk.OpenWrite(path("a"))
		file := must(disk.Create(path("a")))
		must(file.WriteAt([]byte("abcdef"), 2))
		check(file.Truncate(5))
		check(file.Truncate(6))
		reader := must(disk.Open(path("a")))
		_, readOnly := reader.WriteAt([]byte("x"), 0)
		check(disk.Rename(path("a"), path("b")))
		renamed := listing(disk, dir)
		check(disk.Remove(path("b")))
		n, short := reader.ReadAt(make([]byte, 9), 1)
		held := must(disk.Lock(path("lock")))
		_, locked := disk.Lock(path("lock"))
		check(errors.Join(held.Close(), must(disk.Lock(path("lock"))).Close(), reader.Sync(), disk.SyncDir(dir)))
		size := must(reader.Size())
		check(errors.Join(file.Close(), reader.Close()))
		return fmt.Sprintf("%v %v %v %q %d %v %v %d %q %v", errors.Is(noFolder, fs.ErrNotExist), errors.Is(noFile, fs.ErrNotExist),
			readOnly != nil, renamed, n, short, locked, size, listing(disk, dir), errors.Is(disk.Remove(path("b")), fs.ErrNotExist))
	}
	if got, want := story(New(), "x/y"), story(vfs.OS{}, filepath.Join(t.TempDir(), "x/y")); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestCrashLosesTearsAndReordersOnlyUnsyncedWrites(t *testing.T) {
	disk, file := withFile()
	must(file.WriteAt([]byte("12"), 3))
	must(file.WriteAt([]byte("34"), 5))
	seen := outcomes(disk)
	for _, want := range []string{"a=old", "a=old1", "a=old12", "a=old\x00\x0034", "a=old1234"} {
		if !seen[want] {
			t.Errorf("no crash left %q", want)
		}
	}
	for got := range seen {
		if !strings.HasPrefix(got, "a=old") {
			t.Errorf("a crash left %q", got)
		}
	}
	if loss := (Loss{0.5, 7}); listing(disk.Crash(loss), "d") != listing(disk.Kill().Crash(loss), "d") {
		t.Error("one seed gave two disks")
	}
	check(file.Sync())
	if seen := outcomes(disk); len(seen) != 1 || !seen["a=old1234"] {
		t.Errorf("after a sync, crashes left %v", seen)
	}
}

func TestCrashLosesAndReordersOnlyUnsyncedNames(t *testing.T) {
	disk, _ := withFile()
	must(disk.Create("d/b"))
	check(disk.Rename("d/b", "d/c"))
	check(disk.Remove("d/a"))
	want := map[string]bool{"a=old": true, "a=old b=": true, "a=old c=": true, "": true, "b=": true, "c=": true}
	if seen := outcomes(disk); fmt.Sprint(seen) != fmt.Sprint(want) {
		t.Errorf("crashes left %v", seen)
	}
	check(disk.SyncDir("d"))
	if seen := outcomes(disk); len(seen) != 1 || !seen["c="] {
		t.Errorf("after a sync, crashes left %v", seen)
	}
}

func TestFailedSyncLeavesDataThatIsNeverWritten(t *testing.T) {
	disk, file := withFile()
	failing := must(disk.With(func(op Op) error {
		if op.Kind == Sync {
			return syscall.EIO
		}
		return nil
	}).OpenWrite("d/a"))
	must(failing.WriteAt([]byte("new"), 3))
	if err := failing.Sync(); !errors.Is(err, syscall.EIO) {
		t.Fatal(err)
	}
	check(file.Sync())
	if now, later := listing(disk, "d"), listing(disk.Crash(LoseNothing), "d"); now != "a=oldnew" || later != "a=old\x00\x00\x00" {
		t.Errorf("%q, and after a crash %q", now, later)
	}
}

func TestFullDiskTakesWhatFits(t *testing.T) {
	disk, file := withFile()
	disk.SetFree(2)
	if n, err := file.WriteAt([]byte("12345"), 2); n != 3 || !errors.Is(err, syscall.ENOSPC) || listing(disk, "d") != "a=ol123" {
		t.Errorf("wrote %d bytes, %v, leaving %q", n, err, listing(disk, "d"))
	}
}
