package store

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"tridentctl/executor/internal/store/corrupt"
	"tridentctl/executor/internal/store/sstable"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/executor/internal/store/vfs/simfs"
)

// pairStore is a store with a table of pairs, and what that table should hold.
type pairStore struct {
	*Store
	t     *testing.T
	table Disk
	want  contents
}

func openPairs(t *testing.T, fs vfs.FS, options Options) *pairStore {
	p := &pairStore{t: t, want: contents{}}
	p.open(fs, options)
	t.Cleanup(func() { _ = p.Close() })
	return p
}

func (p *pairStore) open(fs vfs.FS, options Options) {
	var err error
	p.Store, err = Open(fs, dir, options)
	must(p.t, err)
	p.table = p.Disk(pairsTable, options.Merger(pairsTable))
}

func (p *pairStore) put(change contents) *Commit {
	maps.Copy(p.want, change)
	p.want.dropRemoved()
	return p.Append(change.record())
}

// fill sets a range of keys and folds them.
func (p *pairStore) fill(from, to uint64, value string) {
	change := contents{}
	for key := from; key < to; key++ {
		change[key] = value
	}
	p.put(change)
	must(p.t, p.table.Fold())
}

func (c contents) areIn(table *TableSnapshot) error {
	got, err := pairsIn(table)
	if err == nil && !maps.Equal(got, c) {
		return fmt.Errorf("the table has %d keys, want %d, or their values differ", len(got), len(c))
	}
	return err
}

func (p *pairStore) check() {
	p.t.Helper()
	table, err := p.table.Snapshot()
	must(p.t, err)
	defer table.Close()
	must(p.t, p.want.areIn(table))
}

func TestTablesAgreeWithAMap(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, disk := rand.New(rand.NewPCG(seed, 0)), simfs.New()
			options := withPairs([]int64{1, 200, 1 << 20}[seed%3])
			p := openPairs(t, disk, options)
			checkOld := func() {}
			for step := range 400 {
				switch n := r.IntN(200); {
				case n < 1:
					clear(p.want)
					p.Append(Record{{PartKind, pairsTable, []byte(clearPart)}})
				case n < 2:
					clear(p.want)
					p.table = p.NextDisk(pairsTable, pairs{})
					must(t, p.Append(Record{{Kind: EmptyKind, Name: pairsTable}}).Wait())
				case n < 4:
					p.Compact(Checkpoint{Whole: map[string][][]byte{pairsTable: p.want.parts()}})
				case n < 8:
					must(t, p.Close())
					if n < 6 { // a run that does not know the table
						s, err := Open(disk, dir, Options{})
						must(t, err)
						s.Compact(Checkpoint{})
						must(t, errors.Join(s.AwaitMerges(), s.Close()))
					}
					p.open(disk, options)
				case n < 12:
					checkOld()
					p.check()
					snapshot, err := p.Snapshot()
					must(t, err)
					then := maps.Clone(p.want)
					checkOld = func() {
						must(t, then.areIn(snapshot.Table(pairsTable)))
						snapshot.Close()
					}
				case n < 24 && seed%4 != 0:
					p.Compact(Checkpoint{})
				case n < 50 && seed%4 != 0 || n == 50:
					must(t, p.table.Fold())
					runs := p.table.Runs()
					must(t, p.want.areIn(runs))
					runs.Close()
				default:
					change := contents{}
					for range r.IntN(20) {
						change[r.Uint64N(50<<(seed%5))] = strings.Repeat(fmt.Sprint(step), r.IntN(4))
					}
					p.put(change)
				}
			}
			checkOld()
			p.check()
			must(t, errors.Join(p.AwaitMerges(), p.Close()))
			names, err := disk.List(dir)
			if err != nil || disk.Handles() > 0 || len(names) != len(p.manifest.entries())+2 {
				t.Errorf("%d files are open, and the folder has %v: %v", disk.Handles(), names, err)
			}
		})
	}
}

func TestDiskUseStaysUnderThreeTimesTheLiveData(t *testing.T) {
	const keys, step = 10_000, 100
	value, disk := strings.Repeat("v", 200), simfs.New()
	var mu sync.Mutex
	var peak int64
	p := openPairs(t, disk.With(func(simfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		peak = max(peak, disk.Used())
		return nil
	}), withPairs(1<<20))
	const live, log = keys * 209, 8 * step * 209
	for from := uint64(0); from < 5*keys; from += step {
		p.fill(from%keys, from%keys+step, value)
	}
	must(t, p.AwaitMerges())
	t.Logf("the peak was %.2f times the live data", float64(peak)/live)
	if peak > 3*live+log || depthOf(p.listed[pairsTable].files) > idleRunsLimit {
		t.Errorf("the peak was %d bytes for %d live, and there are %d files", peak, live, len(p.listed[pairsTable].files))
	}
	// Removals are small, and must free the disk all the same.
	for from := uint64(keys / 10); from < keys; from += step {
		p.fill(from, from+step, "")
		must(t, p.AwaitMerges())
	}
	if used := disk.Used(); used > 3*live/10+log {
		t.Errorf("%d bytes are in use for %d live", used, live/10)
	}
	p.check()
}

// newestOnly lets every run of a shard expire but the last.
type newestOnly struct{ pairs }

func (newestOnly) Expired(_ int, runs []*sstable.Run) int { return len(runs) - 1 }

func TestExpiredFilesAreRemoved(t *testing.T) {
	p := openPairs(t, simfs.New(), Options{Merger: func(string) Merger { return newestOnly{} }, FoldBytes: 1 << 20})
	for i := range uint64(3) {
		clear(p.want)
		p.fill(100*i, 100*i+100, "v")
		p.check()
	}
}

func TestALongMergeHoldsUpNoCommitAndNoFold(t *testing.T) {
	g, value := newGate(), strings.Repeat("v", 200) // long enough that indexes do not count as garbage
	p := openPairs(t, simfs.New().With(g.hook), withPairs(1<<20))
	for i := range uint64(tierRuns - 1) {
		p.fill(100*i, 100*i+100, value)
		must(t, p.AwaitMerges())
	}
	g.hold(simfs.Write, fmt.Sprintf("%012d.sorted", tierRuns+1))
	p.fill(1000, 1100, value)
	<-g.arrived
	for i := range uint64(3 * idleRunsLimit) {
		p.fill(2000+100*i, 2100+100*i, value)
	}
	p.check()
	close(g.open)
	must(t, p.AwaitMerges())
	p.check()
}

func TestAStartReadsNoBlocks(t *testing.T) {
	disk := simfs.New()
	p := openPairs(t, disk, withPairs(1<<20))
	p.fill(0, 50_000, "value")
	var reads atomic.Int64
	counted := disk.Kill().With(func(op simfs.Op) error {
		if op.Kind == simfs.Read && strings.HasSuffix(op.Path, ".sorted") {
			reads.Add(1)
		}
		return nil
	})
	snapshot, err := Read(counted, dir, withPairs(1<<20))
	must(t, err)
	defer snapshot.Close()
	found := contents{}
	must(t, snapshot.Table(pairsTable).Runs(1)[0].Find([]uint64{4001}, func(b sstable.Block, _ []uint32) error { return found.load(b.Data) }))
	// The header, the trailer and the directory; then the index, a page of it and the block.
	if reads.Load() != 6 || found[4001] != "value" {
		t.Errorf("%d reads gave %q", reads.Load(), found[4001])
	}
}

func TestDamageToASortedFileNamesThePlace(t *testing.T) {
	const name = "store-000000000001.sorted"
	disk := simfs.New()
	p := openPairs(t, disk, withPairs(1<<20))
	p.fill(0, 300, "value")
	must(t, p.Close())
	content := readFile(t, disk, name)
	missing := disk.Kill()
	must(t, missing.Remove(pathOf(name)))
	must(t, isCorrupt(missing, name, corrupt.WholeFile))
	must(t, isCorrupt(withFile(t, disk, name, content[:len(content)-1]), name, int64(len(content)-1)))
	must(t, isCorrupt(withFile(t, disk, name, append(content, 0)), name, int64(len(content))))

	// The first block is damaged. A start does not read it, but all that do must say so.
	damaged := withFile(t, disk, name, flipped(content, 20))
	_, verifyErr := Verify(damaged, dir, nil)
	p.open(damaged, withPairs(1<<20))
	_, readErr := pairsIn(p.table.Runs())
	for i := 0; i < tierRuns && p.AwaitMerges() == nil; i++ {
		p.put(contents{0: strings.Repeat("v", 250), 8: "v"})
		p.put(maps.Clone(p.want))
		_ = p.table.Fold() // the failure shows below
	}
	for _, err := range []error{verifyErr, Backup(damaged, dir, copyDir), readErr, p.AwaitMerges()} {
		if !strings.Contains(fmt.Sprint(err), pathOf(name)+" at offset 16: a block fails its checksum") {
			t.Errorf("got %v", err)
		}
	}
}

func TestABackupLinksSortedFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	p := openPairs(t, vfs.OS{}, withPairs(1<<20))
	p.fill(0, 100, "folded")
	must(t, p.put(contents{1: "logged"}).Wait())
	then := maps.Clone(p.want)
	must(t, Backup(vfs.OS{}, dir, copyDir))
	original, err := os.Stat(pathOf("store-000000000001.sorted"))
	must(t, err)
	linked, err := os.Stat(filepath.Join(copyDir, original.Name()))
	if err != nil || !os.SameFile(original, linked) {
		t.Errorf("the file was not linked: %v", err)
	}
	p.fill(0, 100, "later")
	must(t, errors.Join(p.Close(), Reset(vfs.OS{}, dir)))
	snapshot, err := Read(vfs.OS{}, copyDir, withPairs(1<<20))
	must(t, err)
	defer snapshot.Close()
	must(t, then.areIn(snapshot.Table(pairsTable)))
}

func TestATemporaryStoreLeavesNoFiles(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	p := openPairs(t, vfs.NewTemp(10_000), withPairs(1<<10))
	for i := range uint64(20) {
		p.fill(100*i, 100*i+500, fmt.Sprint(i))
	}
	p.check()
	must(t, p.AwaitMerges()) // A merge's new file has a name for a moment.
	if names, err := os.ReadDir(folder); err != nil || len(names) > 0 {
		t.Errorf("the folder has %v: %v", names, err)
	}
	t.Setenv("TMPDIR", filepath.Join(folder, "absent"))
	if err := p.put(maps.Clone(p.want)).Wait(); !strings.Contains(fmt.Sprint(err), "set TMPDIR") {
		t.Errorf("got %v", err)
	}
}
