package memory

import (
	"testing"

	"tridentctl/topology"
)

func planWith(holders, maxBytes, pending int) *topology.Plan {
	group := &topology.BatchGroup{Kind: topology.BatchKind}
	for range holders {
		group.Nodes = append(group.Nodes, &topology.Node{Stored: new(topology.Stored)})
	}
	return &topology.Plan{Groups: []*topology.BatchGroup{group}, Batch: topology.BatchSettings{MaxBytes: maxBytes, Pending: pending}}
}

func TestBatchesShrinkToFit(t *testing.T) {
	for _, c := range []struct {
		budget                  int64
		maxBytes, pending       int
		wantBytes, wantInFlight int
	}{
		{8 << 30, 16 << 20, 4, 16 << 20, 4},
		{256 << 20, 16 << 20, 4, 4 << 20, 4},
		{256 << 20, 16 << 20, 1000, 1 << 20, 52},
		{56 << 20, 16 << 20, 4, 1 << 20, 2},
		{1, 16 << 20, 4, 64 << 10, 2},
		{1, 100, 1, 100, 1},
	} {
		b := NewBudget(c.budget)
		got := b.FitBatches(planWith(1, c.maxBytes, c.pending))
		if got.MaxBytes != c.wantBytes || got.Pending != c.wantInFlight || b.Used() > c.budget/4 {
			t.Errorf("%+v: got %+v, charged %d", c, got, b.Used())
		}
	}
}

func TestLeastGrowsWithThePlan(t *testing.T) {
	if small, large := Least(planWith(1, 16<<20, 4)), Least(planWith(100, 16<<20, 4)); small != 32<<20 || large != 251<<20 {
		t.Errorf("got %d and %d", small, large)
	}
}
