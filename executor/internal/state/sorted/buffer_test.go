package sorted

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"tridentctl/executor/internal/state"
	"tridentctl/plugins/tuple"
)

// row is a row of keyed. A key of 0 stands for nil.
type row struct{ at, key, id int64 }

var keyed = &Layout{Fields: tuple.Schema{{Type: tuple.Time}, {Type: tuple.Int}, {Type: tuple.Int}}, Key: []int{1}}

func runOf(rows []row) Run {
	chunk := tuple.NewChunk(keyed.Fields)
	for _, r := range rows {
		chunk.Columns[0].AppendInt(r.at)
		chunk.Columns[1].AppendInt(r.key)
		chunk.Columns[2].AppendInt(r.id)
		if r.key == 0 {
			chunk.Columns[1].SetNil(chunk.Len)
		}
		chunk.Len++
	}
	return keyed.Sort([]*tuple.Chunk{chunk})
}

func rowsOf(runs ...Run) (rows []row) {
	chunk := keyed.Merge(runs).Chunk()
	for i := range chunk.Len {
		r := row{at: chunk.Columns[0].Ints[i], id: chunk.Columns[2].Ints[i]}
		if !chunk.Columns[1].IsNil(i) {
			r.key = chunk.Columns[1].Ints[i]
		}
		rows = append(rows, r)
	}
	return rows
}

func inOrder(rows []row) []row {
	return slices.SortedStableFunc(slices.Values(rows), func(a, b row) int { return cmp.Compare(a.at, b.at) })
}

func randomRows(random *rand.Rand, n int, from, spread int64) (rows []row) {
	for range n {
		rows = append(rows, row{from + random.Int64N(spread), random.Int64N(5), random.Int64()})
	}
	return rows
}

func load(t *testing.T, table state.Table, parts [][]byte) {
	t.Helper()
	for _, part := range parts {
		lent := bytes.Clone(part)
		if err := table.Load(lent); err != nil {
			t.Fatal(err)
		}
		clear(lent)
	}
}

func TestSortIsStableOverTheWholeRangeOfTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, spread := range []int64{1, 7, 1 << 20, math.MaxInt64} {
		rows := append(randomRows(random, 3000, -spread/2, spread), row{at: math.MaxInt64}, row{at: math.MinInt64})
		if !slices.Equal(rowsOf(runOf(rows)), inOrder(rows)) {
			t.Errorf("times that spread over %d are out of order", spread)
		}
	}
}

func TestTiesGoByTheLastFieldIfAsked(t *testing.T) {
	layout := &Layout{Fields: tuple.Schema{{Type: tuple.Time}, {Type: tuple.Int}, {Type: tuple.String}}, BreaksTies: true}
	chunk := tuple.NewChunk(layout.Fields)
	for i, origin := range "bbaab" {
		chunk.Columns[0].AppendInt([]int64{2, 2, 2, 3, 1}[i])
		chunk.Columns[1].AppendInt(int64(i))
		chunk.Columns[2].AppendText([]byte{byte(origin)})
		chunk.Len++
	}
	if got := layout.Sort([]*tuple.Chunk{chunk}).Chunk().Columns[1].Ints; !slices.Equal(got, []int64{4, 2, 0, 1, 3}) {
		t.Errorf("the order is %v", got)
	}
}

func TestBufferItsLogAndItsSnapshotAgree(t *testing.T) {
	for seed := range uint64(6) {
		random, keep := rand.New(rand.NewPCG(seed, 0)), int64(1)<<(2*seed)
		buffer, replica := NewBuffer(keyed, 3), NewBuffer(keyed, 3)
		var want []row
		for now := range int64(120) {
			earlier := slices.Clone(buffer.runs)
			earlierRows := rowsOf(earlier...)
			fresh := randomRows(random, random.IntN(3)*random.IntN(30), now-5, 10)
			buffer.Add(runOf(fresh))
			buffer.Frontier.At = now / 3
			dropBefore(t, buffer, now/4*4-keep)
			want = slices.DeleteFunc(inOrder(append(want, fresh...)), func(r row) bool { return r.at < now/4*4-keep })

			var log state.Changelog
			buffer.Flush(&log)
			load(t, replica, log.Parts())
			restored := NewBuffer(keyed, 3)
			load(t, restored, buffer.Snapshot())
			for name, b := range map[string]*Buffer{"buffer": buffer, "log": replica, "snapshot": restored} {
				if !slices.Equal(rowsOf(b.runs...), want) || b.Frontier != buffer.Frontier || b.Waiting() != (len(want) > 0) {
					t.Fatalf("seed %d, at %d: the %s differs", seed, now, name)
				}
			}
			if !slices.Equal(rowsOf(earlier...), earlierRows) {
				t.Fatal("changing the buffer changed a run")
			}
			if len(buffer.runs) > 12 {
				t.Fatalf("%d rows are in %d runs", len(want), len(buffer.runs))
			}
			wantEnds(t, buffer, want, now)
		}
	}
}

func dropBefore(t *testing.T, buffer *Buffer, at int64) {
	t.Helper()
	if err := buffer.DropBefore(at); err != nil {
		t.Fatal(err)
	}
}

func wantEnds(t *testing.T, buffer *Buffer, rows []row, from int64) {
	t.Helper()
	first := slices.IndexFunc(rows, func(r row) bool { return r.at >= from })
	if got, found, err := buffer.Earliest(from); err != nil || found != (first >= 0) || found && got != rows[first].at {
		t.Fatalf("Earliest(%d) is %d, %t", from, got, found)
	}
	if len(rows) > 0 && buffer.Latest() != rows[len(rows)-1].at {
		t.Fatalf("Latest is %d", buffer.Latest())
	}
}

func TestUnchangedBufferLogsNothing(t *testing.T) {
	buffer := NewBuffer(keyed, 0)
	buffer.Add(runOf([]row{{at: 5}}))
	dropBefore(t, buffer, 1)
	buffer.Flush(nil)
	dropBefore(t, buffer, 1)
	var log state.Changelog
	buffer.Flush(&log)
	if len(log.Parts()) > 0 {
		t.Errorf("it logged %x", log.Parts())
	}
}

func TestTablesSendEachPartToItsOwner(t *testing.T) {
	left, right := NewBuffer(keyed, 0), NewBuffer(keyed, 1)
	right.Add(runOf([]row{{at: 5, key: 1}}))
	parts := state.Tables{left, right}.Snapshot()
	left, right = NewBuffer(keyed, 0), NewBuffer(keyed, 1)
	tables := state.Tables{left, right}
	load(t, tables, parts)
	if left.Waiting() || !right.Waiting() || !tables.Waiting() {
		t.Error("the row is not in the second buffer alone")
	}
	if tables.Load([]byte{2}) == nil || tables.Load(nil) == nil {
		t.Error("a part with no owner was taken")
	}
}

func TestMatcherFindsEveryPairInRange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, m := range []Matcher{{Low: 0, High: 0}, {Low: -3, High: 8}, {Low: -9, High: -2}, {Low: math.MinInt64 + 1, High: math.MaxInt64}} {
		among, _ := runOf(randomRows(random, 2500, -20, 40)).Split(12)
		for range mostScans {
			wantPairs(t, &m, runOf(randomRows(random, 20, -20, 40)).Slice(2, 20), among)
		}
		if among.index.Load() != nil {
			t.Error("a few probes made an index")
		}
		wantPairs(t, &m, runOf(randomRows(random, 20, -20, 40)), among)
		if among.index.Load() == nil {
			t.Error("the scans go on")
		}
	}
}

func wantPairs(t *testing.T, m *Matcher, probes, among Run) {
	t.Helper()
	var got, want [][2]int64
	for _, p := range rowsOf(probes) {
		for _, r := range rowsOf(among) {
			if p.key != 0 && p.key == r.key && m.Low <= r.at-p.at && r.at-p.at <= m.High {
				want = append(want, [2]int64{p.id, r.id})
			}
		}
	}
	m.Match(probes, among, func(probe uint32, matches []uint32) {
		for _, match := range matches {
			got = append(got, [2]int64{probes.Chunk().Columns[2].Ints[probe], among.Segment().Columns[2].Ints[match]})
		}
	})
	if len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("from %d to %d: %d pairs, want %d", m.Low, m.High, len(got), len(want))
	}
}

func TestChunksAreSortedAlikeOnSeveralCores(t *testing.T) {
	layout := &Layout{Fields: tuple.Schema{{Type: tuple.Time}, {Type: tuple.String}, {Type: tuple.Float}, {Type: tuple.String}}}
	whole, chunks := tuple.NewChunk(layout.Fields), make([]*tuple.Chunk, 9)
	for i := range chunks {
		chunk := tuple.NewChunk(layout.Fields)
		for ; chunk.Len < 150*i; chunk.Len++ {
			chunk.Columns[0].AppendInt(int64(chunk.Len % 7))
			chunk.Columns[1].AppendText(fmt.Append(nil, i, chunk.Len))
			chunk.Columns[2].AppendFloat(float64(chunk.Len) / float64(i))
			chunk.Columns[3].AppendText(fmt.Append(nil, chunk.Len))
		}
		if i == 3 {
			chunk.Columns[3].SetNil(1)
		}
		chunks[i] = chunk
		whole.AppendRows(chunk, tuple.Sequence(chunk.Len))
	}
	backwards := func(n int, work func(int)) {
		for i := n - 1; i >= 0; i-- {
			work(i)
		}
	}
	if got, want := layout.SortOn(backwards, chunks), layout.own(whole); !bytes.Equal(encodeRows(nil, got.Chunk()), encodeRows(nil, want.Chunk())) {
		t.Error("the runs differ")
	}
}

func TestALargeBatchIsLoggedInSeveralParts(t *testing.T) {
	rows := randomRows(rand.New(rand.NewPCG(1, 0)), 2*partRows+1, 0, 100)
	buffer, replica := NewBuffer(keyed, 0), NewBuffer(keyed, 0)
	buffer.Add(runOf(rows))
	var log state.Changelog
	buffer.Flush(&log)
	load(t, replica, log.Parts())
	if len(log.Parts()) != 3 || !slices.Equal(rowsOf(replica.runs...), inOrder(rows)) {
		t.Errorf("the %d parts have other rows", len(log.Parts()))
	}
}
