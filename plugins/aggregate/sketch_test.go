package aggregate

import (
	"bytes"
	"encoding/hex"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/axiomhq/hyperloglog"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// checkSketch checks that a result is near want, and the same in any order and cuts.
func checkSketch(t *testing.T, r *rand.Rand, aggregate plugins.Aggregate, values *tuple.Vector, want string) {
	t.Helper()
	uncut := outcome(aggregate, oneGroup(values).whole(aggregate), 1, 0)
	if !isNear(uncut, want, 0.02) {
		t.Errorf("%d values: got %s, want about %s", values.Len(), uncut, want)
	}
	rows := slices.Clone(tuple.Sequence(values.Len()))
	r.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	shuffled := tuple.NewVector(values.Type)
	shuffled.AppendRows(values, rows)
	if cut := outcome(aggregate, oneGroup(shuffled).inParts(t, r, aggregate), 1, 0); cut != uncut {
		t.Errorf("%d values: got %s uncut, but %s shuffled and cut", values.Len(), uncut, cut)
	}
}

func TestApproxDistinctIsCloseAndDependsOnTheSetAlone(t *testing.T) {
	r, aggregate := rand.New(rand.NewPCG(1, 0)), of("approx_distinct", tuple.Int).bind(t)
	for _, n := range []int{exactHashes, exactHashes + 1, 3000, 20_000, 70_000, 200_000} {
		values := countTo(r.IntN(1e9), n)
		values.Ints = append(values.Ints, values.Ints[:n/2]...)
		checkSketch(t, r, aggregate, values, strconv.Itoa(n))
	}
}

func TestQuantileIsCloseAndDependsOnTheValuesAlone(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for _, draw := range []func() float64{
		r.NormFloat64,
		func() float64 { return -math.Exp(100 * r.NormFloat64()) },
		func() float64 { return float64(r.IntN(5) - 2) },
	} {
		for _, n := range []int{4, 100, exactValues, exactValues + 1, 2000} {
			values := floatVector()
			for range n {
				values.AppendFloat(draw())
			}
			sorted := floatVector(slices.Sorted(slices.Values(values.Floats))...)
			for _, percent := range []int{0, 1, 7, 29, 50, 99, 100} {
				aggregate, err := bindQuantile([]plugins.Argument{{}, {Constant: floatVector(float64(percent) / 100)}})
				if err != nil {
					t.Fatal(err)
				}
				checkSketch(t, r, aggregate, values, show(sorted, max((percent*n+99)/100-1, 0)))
			}
		}
	}
}

func TestQuantileOfEqualValuesIsExact(t *testing.T) {
	aggregate := of("quantile", tuple.Float).bind(t)
	for _, x := range []float64{42, -math.MaxFloat64, math.SmallestNonzeroFloat64} {
		values := floatVector(slices.Repeat([]float64{x}, 500)...)
		if got := outcome(aggregate, oneGroup(values).whole(aggregate), 1, 0); got != show(values, 0) {
			t.Errorf("got %s, want %g", got, x)
		}
	}
}

func TestReadersMayOverlap(t *testing.T) {
	for _, name := range []string{"approx_distinct", "quantile", "count_distinct", "collect"} {
		aggregate, in := of(name, tuple.Int).bind(t), oneGroup(countTo(0, 3000))
		shared, want := in.whole(aggregate), outcome(aggregate, in.whole(aggregate), 1, 0)
		var readers sync.WaitGroup
		for range 3 {
			readers.Go(func() {
				shared.Encode(nil)
				merged := aggregate.New()
				merged.Grow(1)
				merged.Merge([]uint32{0}, shared, []uint32{0})
				if outcome(aggregate, shared, 1, 0) != want || outcome(aggregate, merged, 1, 0) != want {
					t.Errorf("%s changed while it was read", name)
				}
			})
		}
		readers.Wait()
	}
}

// State folders hold sketches that this library wrote, and results must not move.
func TestHyperLogLogAgreesWithTheLibrary(t *testing.T) {
	r, ours, theirs := rand.New(rand.NewPCG(1, 0)), newHyperLogLog(), hyperloglog.New16NoSparse()
	for n := range 1_000_000 {
		hash := r.Uint64()
		ours.add(hash)
		theirs.InsertHash(hash)
		if n&(n-1) == 0 && ours.estimate() != int64(theirs.Estimate()) {
			t.Fatalf("%d hashes: got %d, want %d", n+1, ours.estimate(), theirs.Estimate())
		}
	}
	if stored, err := theirs.MarshalBinary(); err != nil || !bytes.Equal(ours.encode(nil), stored) {
		t.Errorf("the stored forms differ: %v", err)
	}
}

func TestASketchGivesEachRunningResultWithoutAllocating(t *testing.T) {
	for _, name := range []string{"approx_distinct", "quantile"} {
		aggregate, values := of(name, tuple.Int).bind(t), intVector()
		for _, x := range rand.New(rand.NewPCG(1, 0)).Perm(3000) {
			values.AppendInt(int64(x - 1000))
		}
		in, running, out := oneGroup(values), aggregate.New(), tuple.NewVector(aggregate.Result)
		running.Grow(1)
		for row := range in.groups {
			running.Update(in.groups[:1], in.window(row, row+1).args)
			if row%97 != 0 {
				continue
			}
			fresh := reloaded(t, aggregate, running, 1)
			if got, want := outcome(aggregate, running, 1, 0), outcome(aggregate, fresh, 1, 0); got != want {
				t.Fatalf("%s of %d values: got %s, and %s afresh", name, row+1, got, want)
			}
		}
		if n := testing.AllocsPerRun(10, func() { out.Reset(); running.Result(out, in.groups[:1]) }); n > 0 {
			t.Errorf("%s: a result allocates %v times", name, n)
		}
	}
}

func TestStoredQuantileSketch(t *testing.T) {
	values := floatVector(slices.Concat([]float64{-2, -1, -1, 0, 2}, slices.Repeat([]float64{1}, 124))...)
	const want = "8101" + "00000000000000c0" + "0000000000000040" + "01" + "02" + "0002" + "4401" + "02" + "007c" + "4401"
	if got := hex.EncodeToString(oneGroup(values).whole(of("quantile", tuple.Float).bind(t)).Encode(nil)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
