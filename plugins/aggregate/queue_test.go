package aggregate

import (
	"math/rand/v2"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

func (in input) window(start, end int) input {
	part := input{groupCount: in.groupCount, groups: in.groups[start:end]}
	for _, arg := range in.args {
		part.args = append(part.args, new(arg.Window(start, end)))
	}
	return part
}

func TestQueuesMatchTheReferenceOnTheLatestTuples(t *testing.T) {
	const rows, reach = 100, 12
	for _, c := range everyCall() {
		aggregate := c.bind(t)
		queue := NewQueue(aggregate)
		if queue == nil {
			continue
		}
		in := randomInput(rand.New(rand.NewPCG(1, 0)), c, rows, 3, 0.2)
		deferrer, defers := queue.(tupleQueue).Queue.(plugins.Deferrer)
		queue.Grow(in.groupCount)
		got := tuple.NewVector(aggregate.Result)
		var want []string
		for row, g := range in.groups {
			added := in.window(row, row+1)
			queue.Update(added.groups, added.args)
			if row >= reach {
				oldest := in.window(row-reach, row-reach+1)
				queue.Retract(oldest.groups, oldest.args)
			}
			want = append(want, reference(c.name, in.window(max(0, row-reach+1), row+1), int(g)))
			if !defers {
				queue.Result(got, added.groups)
				continue
			}
			deferrer.DeferResult(added.groups)
			if row%25 == 24 {
				deferrer.FlushResults(got)
			}
		}
		for row := range rows {
			if show(got, row) != want[row] {
				t.Fatalf("%s, row %d: got %s, want %s", c, row, show(got, row), want[row])
			}
		}
	}
}

func TestDeferredListsShareTheirElements(t *testing.T) {
	const rows = 2000
	aggregate := of("collect", tuple.Int).bind(t)
	a, out := aggregate.New(), tuple.NewVector(aggregate.Result)
	a.Grow(2)
	for row := range rows {
		group := []uint32{uint32(row % 2)}
		a.Update(group, []*tuple.Vector{intVector(int64(row))})
		a.(plugins.Deferrer).DeferResult(group)
	}
	a.(plugins.Deferrer).FlushResults(out)
	if got := show(out, 4) + show(out, 5); got != "[0,2,4][1,3,5]" || out.Elems.Len() != rows {
		t.Errorf("got %s, in %d elements", got, out.Elems.Len())
	}
}

func TestQueuesRefuseSketches(t *testing.T) {
	for name, limit := range map[string]int{"approx_distinct": exactHashes, "quantile": exactValues} {
		aggregate := of(name, tuple.Int).bind(t)
		queue := aggregate.New().(plugins.Slidable).NewQueue()
		queue.Grow(1)
		if !queue.Push(0, oneGroup(countTo(0, limit)).whole(aggregate), 0) || queue.Push(0, oneGroup(countTo(0, limit+1)).whole(aggregate), 0) {
			t.Errorf("%s should take a part of %d values, and no larger", name, limit)
		}
	}
}

func TestTallyCountsWhatItsPartsHold(t *testing.T) {
	aggregate := of("count_distinct", tuple.Int).bind(t)
	parts := input{2, []uint32{0, 0, 1, 1}, []*tuple.Vector{intVector(1, 2, 2, 3)}}.whole(aggregate)
	tally := NewTally(aggregate)
	tally.Add(0, parts, 0)
	tally.Add(0, parts, 1)
	both := tally.Count(0)
	tally.Remove(0, parts, 0)
	if both != 3 || tally.Count(0) != 2 {
		t.Errorf("got %d and then %d, want 3 and 2", both, tally.Count(0))
	}
}
