package executor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

var timedSchema = tuple.Schema{{Name: "n", Type: tuple.Int}, {Name: "at", Type: tuple.Time}}

// timedShelf is a shelf whose numbers are also times, in seconds. It keeps to a limit of bytes.
type timedShelf struct{ plugins.PartitionedSource }

func (timedShelf) Schema() tuple.Schema { return timedSchema }

func (s timedShelf) OpenPartitions(ctx context.Context, env plugins.SpoutEnv) (plugins.PartitionedSource, error) {
	_, err := s.PartitionedSource.(plugins.PartitionedSpout).OpenPartitions(ctx, env)
	return s, err
}

func (s timedShelf) Emit(ctx context.Context, id string, from plugins.Position, limit plugins.Limit) (plugins.Emission, error) {
	limit.Rows = max(1, limit.Bytes/8)
	emission, err := s.PartitionedSource.Emit(ctx, id, from, limit)
	emission.Pieces = withTimes(emission.Pieces)
	return emission, err
}

func (s timedShelf) Replay(ctx context.Context, id string, from, to plugins.Position) ([]plugins.Piece, error) {
	pieces, err := s.PartitionedSource.Replay(ctx, id, from, to)
	return withTimes(pieces), err
}

func withTimes(pieces []plugins.Piece) []plugins.Piece {
	for i, piece := range pieces {
		pieces[i] = timedPiece{piece.(numbersPiece)}
	}
	return pieces
}

type timedPiece struct{ numbersPiece }

func (p timedPiece) Decode(out plugins.Collector) error {
	if p.decoding != nil {
		if err := p.decoding(p.numbers); err != nil {
			return err
		}
	}
	chunk := tuple.NewChunk(timedSchema)
	chunk.Len = len(p.numbers)
	for i, unit := range []int64{1, int64(time.Second)} {
		chunk.Columns[i].Resize(chunk.Len)
		for row, n := range p.numbers {
			chunk.Columns[i].Ints[row] = n * unit
		}
	}
	return out.Emit(chunk)
}

// every returns the numbers from first on, a step apart, below end.
func every(step, first, end int64) (numbers []int64) {
	for n := first; n < end; n += step {
		numbers = append(numbers, n)
	}
	return numbers
}

// Batches of 20 tuples. The sink shows each batch, and the state the windows' total.
const (
	rowsPerBatch = 20
	windowing    = `
batch: {max_bytes: 160, interval: 0s}
states: {total: {}}
sinks: {out: {type: tray}}
streams:
  shown: {from: all, operations: [{project: [n]}, {sink: out}]}
  windows:
    from: all
    operations:
      - window: {tumbling: 10s, time: at, aggregate: {count: count()}}
      - persistent_aggregate: {state: total, aggregate: {count: sum(count)}}
`
	twoSpouts = windowing + `
  all: {merge: [a, b]}
spouts: {a: {type: a, watermark: {field: at}}, b: {type: b, watermark: {field: at}}}
`
	oneSpout = windowing + `
  all: {from: a}
spouts: {a: {type: a, watermark: {field: at}}}
`
)

// mostAhead returns the most tuples that ever came before one with an earlier time.
func mostAhead(rows []string) (most int) {
	var seen []int64
	for _, row := range rows {
		var n int64
		_, _ = fmt.Sscanf(row, "[%d]", &n)
		i, _ := slices.BinarySearch(seen, n+1)
		most, seen = max(most, len(seen)-i), slices.Insert(seen, i, n)
	}
	return most
}

// runTwo runs twoSpouts on a dense and a sparse input, and returns the batches.
func runTwo(t *testing.T, yaml string, decoding func([]int64) error) *tray {
	r, dense, sparse := newRig(t), newShelf(map[string][]int64{"p": every(2, 0, 4000)}), newShelf(map[string][]int64{"p": every(8, 1, 4000)})
	r.options.StateDir, dense.decoding = "", decoding
	r.spout("a", timedShelf{dense})
	r.spout("b", timedShelf{sparse})
	out := r.tray("tray")
	r.wantState(r.run(yaml).View, "total", "[2500]")
	return out
}

func TestASpoutThatIsFarAheadWaits(t *testing.T) {
	out := runTwo(t, twoSpouts, nil)
	if ahead := mostAhead(out.rows()); ahead > 3*rowsPerBatch {
		t.Errorf("%d tuples were held", ahead)
	}
	for range 3 {
		if again := runTwo(t, twoSpouts, nil); !slices.EqualFunc(again.deliveries, out.deliveries, slices.Equal) {
			t.Fatal("the batches depend on timing")
		}
	}
}

func TestARetryHoldsBackTheSameSpout(t *testing.T) {
	want := runTwo(t, twoSpouts, nil).deliveries
	for txid, rows := range want[:30] {
		var first int64
		if _, _ = fmt.Sscanf(rows[0], "[%d]", &first); first%2 != 0 {
			continue
		}
		if got := runTwo(t, twoSpouts, failing(first, 1)).deliveries[txid]; !slices.Equal(got, rows) {
			t.Errorf("batch %d had %v, and then %v", txid+1, rows, got)
		}
	}
}

func TestSpoutsThatNothingWaitsForShareEveryBatchUntilTheyFinish(t *testing.T) {
	yaml := strings.Replace(twoSpouts, "window: {tumbling: 10s, time: at, aggregate: {count: count()}}", "each: {count: 1}", 1)
	if out := runTwo(t, yaml, nil); len(out.deliveries) != 125 || len(out.deliveries[49]) != rowsPerBatch {
		t.Errorf("%d batches, the 50th with %v", len(out.deliveries), out.deliveries[49])
	}
}

func TestNoSpoutWaitsForOneThatHasNothingToGive(t *testing.T) {
	for _, down := range []bool{false, true} {
		r, behind := newRig(t), &remoteShelf{shelf: endlessShelf(map[string][]int64{"p": {}})}
		behind.down.Store(down)
		r.options.StateDir = ""
		r.spout("a", timedShelf{behind})
		r.spout("b", timedShelf{newShelf(map[string][]int64{"p": upTo(1, 500)})})
		r.tray("tray")
		e, stop := r.start(twoSpouts)
		r.eventually("all input", func() bool { return e.Summary().Rows == 500 })
		r.must(stop())
	}
}

func runOne(t *testing.T, yaml string, partitions map[string][]int64) []string {
	r := newRig(t)
	r.options.StateDir = ""
	r.spout("a", timedShelf{newShelf(partitions)})
	out := r.tray("tray")
	e := r.run(yaml)
	r.wantState(e.View, "total", fmt.Sprintf("[%d]", len(out.rows())))
	return out.rows()
}

func TestLargePartitionsOfOnePeriodAreReadSideBySide(t *testing.T) {
	rows := runOne(t, oneSpout, map[string][]int64{"p": every(3, 0, 3000), "q": every(3, 1, 3000), "r": every(12, 2, 3000)})
	if ahead := mostAhead(rows); len(rows) != 2250 || ahead > 3*3*rowsPerBatch {
		t.Errorf("%d tuples of %d were held", ahead, len(rows))
	}
}

func TestSmallPartitionsAndThoseWithNoWatermarkKeepTheirOrder(t *testing.T) {
	small := [][]int64{upTo(101, 115), upTo(1, 15), upTo(201, 215), upTo(51, 65), upTo(16, 30)}
	rows := runOne(t, oneSpout, map[string][]int64{"p": small[0], "q": small[1], "r": small[2], "s": small[3], "t": small[4]})
	newRig(t).wantRows(rows, rowsOf(slices.Concat(small...)...))

	untimed := strings.NewReplacer(", watermark: {field: at}", "", "time: at", "time: processing").Replace(oneSpout)
	rows = runOne(t, untimed, map[string][]int64{"p": upTo(201, 400), "q": upTo(1, 200)})
	newRig(t).wantRows(rows, rowsOf(slices.Concat(upTo(201, 400), upTo(1, 200))...))
}
