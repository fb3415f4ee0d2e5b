package checkpoint

import (
	"bytes"
	"errors"
	"sync"
	"testing"

	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/executor/internal/store/vfs/simfs"
	"tridentctl/plugins"
)

func recoverLog(t *testing.T, fs vfs.FS) *Log {
	metadata := NewMetadata()
	s, err := store.Open(fs, "state", store.Options{Replay: func(record store.Record) (err error) {
		for _, section := range record {
			section.Data = bytes.Clone(section.Data)
			err = errors.Join(err, metadata.Apply(section))
		}
		return err
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return NewLog(s, metadata)
}

func TestASnapshotLeavesOutOnlyWhatHasDurablyArrived(t *testing.T) {
	payloads := [][]byte{bytes.Repeat([]byte("a"), leastAwaitedBytes), []byte("b"), []byte("c")}
	for _, arrives := range []bool{true, false} {
		var mu sync.Mutex
		var crashes []*simfs.FS
		disk, isSealed := simfs.New(), false
		log := recoverLog(t, disk.With(func(op simfs.Op) error {
			mu.Lock()
			defer mu.Unlock()
			if isSealed && op.Changes() {
				crashes = append(crashes, disk.Crash(simfs.LoseAll))
			}
			return nil
		}))
		commit := func(i int) *store.Commit {
			return log.Append(AppendDelivery(nil, "out", plugins.Delivery{Number: uint64(i + 1), Payload: payloads[i : i+1]}))
		}
		err := errors.Join(commit(0).Wait(), commit(1).Wait())
		mu.Lock()
		isSealed = true
		mu.Unlock()
		log.Compact(nil)
		err = errors.Join(err, commit(2).Wait())
		if arrives {
			log.AppendUnsynced(ReceiptSection("out", 1, nil, false))
		}
		if err := errors.Join(err, log.Store().AwaitCompaction()); err != nil {
			t.Fatal(err)
		}
		mu.Lock()
		isSealed, crashes = false, append(crashes, disk.Crash(simfs.LoseAll))
		mu.Unlock()
		for i, crashed := range crashes {
			found := recoverLog(t, crashed).Sink("out")
			for k, d := range found.Pending {
				if d.Number != found.Delivered+uint64(k+1) || !bytes.Equal(d.Payload[0], payloads[d.Number-1]) {
					t.Fatalf("crash %d: delivery %d is wrong, or is pending in place %d after %d", i, d.Number, k, found.Delivered)
				}
			}
			if known := int(found.Delivered) + len(found.Pending); known < 2 || i == len(crashes)-1 && known != 3 {
				t.Fatalf("crash %d: %d deliveries are known", i, known)
			}
		}
	}
}

func TestWhatArrivesDuringACompactionIsNotCopied(t *testing.T) {
	log := NewLog(nil, NewMetadata())
	log.Append(AppendDelivery(nil, "out", plugins.Delivery{Number: 1, Payload: [][]byte{[]byte("a")}}))
	sealed := log.metadata.pendingRanges()
	log.Append(AppendDelivery(store.Record{ReceiptSection("out", 1, nil, false)}, "out", plugins.Delivery{Number: 2, Payload: [][]byte{[]byte("b")}}))
	if record, leavesOut := log.outstanding(sealed); len(record) > 0 || !leavesOut {
		t.Errorf("got %v, %v", record, leavesOut)
	}
}
