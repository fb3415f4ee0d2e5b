package store

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"tridentctl/executor/internal/store/vfs"
	"tridentctl/executor/internal/store/vfs/simfs"
	"tridentctl/internal/directio"
)

func collect(into *[]Record) func(Record) error {
	return func(lent Record) error {
		record := Record{}
		for _, s := range lent {
			record = append(record, Section{s.Kind, s.Name, bytes.Clone(s.Data)})
		}
		*into = append(*into, record)
		return nil
	}
}

// Sizes lie round every buffer and step of the writer and the reader.
func TestRecordsOfAnySizeComeBack(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	records := []Record{{}}
	for _, edge := range []int{1, 128, readBlockSize - recordHeaderSize, directio.LeastBytes, directio.BufferBytes} {
		for size := edge - 1; size <= edge+1; size++ {
			data := make([]byte, size)
			_, _ = random.Read(data)
			records = append(records, Record{{byte(size), strings.Repeat("é", size%200), data}, {1, "", []byte{}}})
		}
	}
	snapshot := append(slices.Clone(records), Record{{Data: bytes.Repeat([]byte{7}, syncStep)}})
	disk := simfs.New()
	s := started(t, disk, "1").store
	s.Compact(Checkpoint{Records: snapshot})
	for _, record := range records {
		s.Append(record)
	}
	queued := s.LogBytes()
	must(t, errors.Join(s.AwaitCompaction(), s.Close()))

	var got []Record
	s, err := Open(disk.Crash(simfs.LoseAll), dir, Options{Replay: collect(&got)})
	must(t, errors.Join(err, s.Close()))
	if !reflect.DeepEqual(got, slices.Concat(snapshot, records)) {
		t.Error("the records changed")
	}
	if size := int64(len(readFile(t, disk, "store-000000000002.log")) - fileHeaderSize); queued != size || s.LogBytes() != size {
		t.Errorf("LogBytes was %d, and %d after reopening; the log has %d", queued, s.LogBytes(), size)
	}
}

func TestSecondOpenerIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, fs := range []vfs.FS{simfs.New(), vfs.OS{}} {
		first := started(t, fs, "1")
		second := &client{promised: first.promise()}
		for _, err := range []error{second.open(fs), Reset(fs, dir)} {
			if !errors.Is(err, ErrLocked) || !strings.Contains(err.Error(), "state folder state is in use by another run") {
				t.Errorf("got %v", err)
			}
		}
		must(t, errors.Join(first.close(), second.run(fs, "1")))
	}
}

// gate holds up the operations that match, until it is opened.
type gate struct {
	matches atomic.Pointer[func(simfs.Op) bool]
	arrived chan struct{}
	open    chan struct{}
	passed  atomic.Int64
}

func newGate() *gate { return &gate{arrived: make(chan struct{}), open: make(chan struct{})} }

func (g *gate) hold(kind simfs.Kind, suffix string) {
	matches := func(op simfs.Op) bool { return op.Kind == kind && strings.HasSuffix(op.Path, suffix) }
	g.matches.Store(&matches)
}

func (g *gate) hook(op simfs.Op) error {
	if matches := g.matches.Load(); matches != nil && (*matches)(op) && g.passed.Add(1) == 1 {
		close(g.arrived)
		<-g.open
	}
	return nil
}

func TestWaitingCommitsShareASync(t *testing.T) {
	g := newGate()
	s := started(t, simfs.New().With(g.hook), "").store
	g.hold(simfs.Sync, ".log")
	last := s.Append(nil)
	<-g.arrived
	for range 100 {
		last = s.Append(nil)
	}
	close(g.open)
	must(t, last.Wait())
	if n := g.passed.Load(); n != 2 {
		t.Errorf("101 commits took %d syncs, want 2", n)
	}
}

func TestCompactionHoldsUpNeitherCommitsNorClose(t *testing.T) {
	disk, g := simfs.New(), newGate()
	c := started(t, disk.With(g.hook), "2")
	g.hold(simfs.Create, ".snapshot.tmp")
	c.startCompaction()
	<-g.arrived
	must(t, c.follow("1b1r"))
	if !c.store.Compacting() {
		t.Error("Compacting is false")
	}
	go func() {
		<-c.store.stopped
		close(g.open)
	}()
	must(t, c.close())
	if report, err := Verify(disk, dir, nil); err != nil || report.SnapshotBytes != 0 || report.Segments != 2 {
		t.Errorf("want two segments and no snapshot: %v, %v", report, err)
	}
	must(t, recovers(disk, c.promise()))
}

func TestCompactionLeavesOnlyLiveState(t *testing.T) {
	disk := simfs.New()
	c := started(t, disk, "")
	id := c.store.ID()
	must(t, errors.Join(c.follow("99c99c"), c.close()))
	report, err := Verify(disk, dir, nil)
	must(t, err)
	names, err := disk.List(dir)
	must(t, err)
	want := "store " + id + " is sound: records 2, snapshot 106 bytes, log 0 bytes, segments 1, sorted files 1 of 346 bytes"
	if report.String() != want || len(names) != 5 {
		t.Errorf("%v in %v", report, names)
	}
}

func TestIdleRunWritesNothing(t *testing.T) {
	disk, c := simfs.New(), &client{}
	must(t, c.run(disk, "1c1"))
	must(t, c.run(disk.With(func(op simfs.Op) error {
		if op.Kind == simfs.Write || op.Kind == simfs.Create {
			return fmt.Errorf("unwanted %v", op)
		}
		return nil
	}), "r"))
}

func TestAppendsRacingWithCloseAreStoredOrRefused(t *testing.T) {
	disk := simfs.New()
	s := started(t, disk, "").store
	var stored atomic.Int64
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			var err error
			for err == nil {
				if err = s.Append(nil).Wait(); err == nil && stored.Add(1) == 500 {
					err = s.Close()
				}
			}
			if !errors.Is(err, ErrClosed) {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if report, err := Verify(disk.Crash(simfs.LoseAll), dir, nil); err != nil || report.Records != stored.Load() {
		t.Errorf("%d were acknowledged: %v, %v", stored.Load(), report, err)
	}
}

func TestRefusedRecordIsNamedAndFreesTheFolder(t *testing.T) {
	disk, refusal := simfs.New(), errors.New("unknown section")
	must(t, (&client{}).run(disk, "1"))
	_, err := Open(disk, dir, Options{Replay: func(Record) error { return refusal }})
	if !errors.Is(err, refusal) || !strings.Contains(err.Error(), firstLog+" at offset 16") || disk.Handles() > 0 {
		t.Errorf("got %v, with %d files open", err, disk.Handles())
	}
}

func TestNothingIsWrittenBeforeWhatARecordAwaits(t *testing.T) {
	for _, outcome := range []error{nil, errors.New("the other disk is full")} {
		disk := simfs.New()
		s, err := Open(disk, dir, Options{})
		must(t, err)
		stored := func() (records []Record) {
			again, err := Open(disk.Kill(), dir, Options{Replay: collect(&records)})
			must(t, errors.Join(err, again.Close()))
			return records
		}
		release := make(chan error)
		first := s.Append(nil)
		second, third := s.AppendAfter(func() error { return <-release }, nil), s.Append(nil)
		must(t, first.Wait())
		early := len(stored())
		release <- outcome
		for _, err := range []error{second.Wait(), third.Wait(), s.Close()} {
			if fmt.Sprint(err) != fmt.Sprint(outcome) {
				t.Errorf("got %v, want %v", err, outcome)
			}
		}
		if late := len(stored()); early != 1 || (late == 3) != (outcome == nil) {
			t.Errorf("after %v: %d records were stored, and then %d", outcome, early, late)
		}
	}
}
