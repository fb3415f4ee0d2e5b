package btree

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tridentctl/executor/internal/store/sstable"
	"tridentctl/executor/internal/store/vfs"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// countingFile counts its reads.
type countingFile struct {
	vfs.File
	reads int
}

func (f *countingFile) ReadAt(dst []byte, offset int64) (int, error) {
	f.reads++
	return f.File.ReadAt(dst, offset)
}

func newFile() *countingFile { return &countingFile{File: vfs.NewTemp(math.MaxInt64).Unnamed()} }

// build writes a tree to a file, or to memory if that is nil.
func build(t *testing.T, file vfs.File, counts map[string]int64) (Tree, *sstable.File) {
	w := Writer{SmallRoots: len(counts)%2 == 0}
	fill := func(out *sstable.Writer) {
		w.Start(out)
		for _, member := range slices.Sorted(maps.Keys(counts)) {
			if counts[member] != 0 {
				w.Add([]byte(member), counts[member])
			}
		}
	}
	if file == nil {
		fill(nil)
		return w.FinishInMemory(), nil
	}
	var stored []byte
	builder := sstable.NewBuilder(file, "file", sstable.Salt{}, nil)
	run, err := builder.AddRun(0, func(out *sstable.Writer) (err error) {
		fill(out)
		stored, err = w.Finish(nil)
		must(t, err)
		return out.Add([]uint64{0}, stored)
	})
	must(t, err)
	sorted, err := builder.Finish()
	must(t, err)
	must(t, sorted.Verify())
	if len(stored) == 0 {
		return Tree{}, sorted
	}
	tree, err := Decode(stored, run)
	must(t, err)
	return tree, sorted
}

func TestASetIsTheSumOfItsTrees(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		padding, choices := strings.Repeat("p", []int{0, 3, 200, 1500}[seed%4]), 1+r.IntN(1<<r.IntN(14-int(seed%4)))
		member := func() string { return strings.TrimSuffix(padding+fmt.Sprint(r.IntN(choices)), "0") }
		var set Set
		model := map[string]int64{}
		for range 1 + r.IntN(6) {
			changes, withdraws := map[string]int64{}, r.IntN(2) == 0
			for range r.IntN(2 * choices) {
				m, n := member(), 1+r.Int64N(1<<r.IntN(9))
				if withdraws {
					n = -model[m]
				}
				changes[m], model[m] = changes[m]+n, model[m]+n
			}
			tree, _ := build(t, []vfs.File{nil, newFile()}[r.IntN(2)], changes)
			set = append(set, tree)
		}
		all := slices.Sorted(maps.Keys(model))
		maps.DeleteFunc(model, func(_ string, count int64) bool { return count == 0 })
		present := slices.Sorted(maps.Keys(model))

		var total int64
		var visited []string
		must(t, set.EachPresent(func(member []byte, count int64) bool {
			if count != model[string(member)] {
				t.Errorf("seed %d: %.20q has the count %d", seed, member, count)
			}
			if r.IntN(len(present)) < 20 {
				place := total + r.Int64N(count)
				if at, err := set.At(place); err != nil || string(at) != string(member) {
					t.Errorf("seed %d: the member at %d is wrong (%v)", seed, place, err)
				}
			}
			total, visited = total+count, append(visited, string(member))
			return true
		}))
		if got, err := set.Total(); err != nil || got != total || !slices.Equal(visited, present) {
			t.Fatalf("seed %d: %d members with the total %d (%v), want %d and %d", seed, len(visited), got, err, len(present), total)
		}

		var wanted [][]byte
		for _, m := range all {
			if r.IntN(3) == 0 {
				wanted = append(wanted, []byte(m), []byte(m+"\x00"))
			}
		}
		counts := make([]int64, len(wanted))
		must(t, set.AddCounts(wanted, counts))
		for i, m := range wanted {
			if counts[i] != model[string(m)] {
				t.Fatalf("seed %d: looking up %.20q gave %d", seed, m, counts[i])
			}
		}
	}
}

func TestWithdrawnMembersAreNotAllRead(t *testing.T) {
	const members = 200_000
	for _, left := range []int{0, 3} {
		added, withdrawn, files := map[string]int64{}, map[string]int64{}, []*countingFile{newFile(), newFile()}
		for i := range members {
			m := fmt.Sprintf("%07d", i)
			added[m] = 1
			if i > 0 && i < members-left {
				withdrawn[m] = -1
			}
		}
		older, _ := build(t, files[0], added)
		newer, _ := build(t, files[1], withdrawn)
		nodes, found := files[0].reads/2, 0
		files[0].reads = 0
		must(t, Set{older, newer}.EachPresent(func([]byte, int64) bool {
			found++
			return true
		}))
		if found != 1+left || files[0].reads > nodes/10 {
			t.Errorf("found %d members in %d reads of %d nodes", found, files[0].reads, nodes)
		}
	}
}

func TestADamagedNodeIsReported(t *testing.T) {
	counts, file := map[string]int64{}, newFile()
	for i := range 10_000 { // a smaller file would be in memory before the damage
		counts[fmt.Sprint(i)] = 1
	}
	tree, sorted := build(t, file, counts)
	_, err := file.WriteAt([]byte{0xff}, 2000)
	must(t, err)
	for _, err := range []error{Set{tree}.Each(func([]byte, int64) bool { return true }), sorted.Verify()} {
		if err == nil || !strings.Contains(err.Error(), "offset") {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzLeaf(f *testing.F) {
	f.Add(AppendEntry(AppendEntry(StartLeaf(nil), []byte("a"), 300), []byte("b"), -1))
	f.Fuzz(func(t *testing.T, stored []byte) {
		tree, err := Decode(stored, nil)
		if err != nil {
			return
		}
		_, totalErr := Set{tree}.Total()
		if err := (Set{tree, tree}).Each(func([]byte, int64) bool { return true }); (err == nil) != (totalErr == nil) {
			t.Errorf("Total gives %v, and Each %v", totalErr, err)
		}
	})
}
