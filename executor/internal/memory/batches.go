package memory

import (
	"slices"

	"tridentctl/plugins"
	"tridentctl/topology"
)

const (
	// leastBatchBytes is the size below which a batch's fixed costs outweigh its rows.
	leastBatchBytes = 64 << 10
	// leastPending still lets one batch be read while another is synced.
	leastPending = 2
	// fewerPendingBelow is the size of batch at which it is better to have fewer than smaller.
	fewerPendingBelow = 1 << 20

	// inputCopies is the batches whose input is held at once.
	inputCopies = 2
	// holderGrowth is about the memory that a node which holds a batch takes for each byte
	// of input, if rows are short and their keys all differ.
	holderGrowth = 10
	// A sink's output is taken to be up to plainOutput times the input, as for short CSV rows
	// that become JSON, or fannedOutput times if an operation can make many rows of one.
	plainOutput  = 3
	fannedOutput = 16
	// outputCopies is the batches whose output is held twice, by its run and by its record.
	outputCopies = 2

	// runtimeBytes is what the program needs before it has any data.
	runtimeBytes = 32 << 20
	mebibyte     = 1 << 20
)

// FitBatches returns the plan's batch settings, shrunk until the batches in flight fit their
// share of the budget, and charges the budget for them. A run calls it once.
func (b *Budget) FitBatches(plan *topology.Plan) topology.BatchSettings {
	s, share := plan.Batch, b.BatchBytes()
	for s.Pending > leastPending && growth(plan, s.Pending)*int64(min(s.MaxBytes, fewerPendingBelow)) > share {
		s.Pending--
	}
	factor := max(1, growth(plan, s.Pending))
	s.MaxBytes = int(min(int64(s.MaxBytes), max(share/factor, leastBatchBytes)))
	b.NewAccount().Set(min(share, factor*int64(s.MaxBytes)))
	return s
}

// Least returns the smallest budget in which a plan can run, in whole mebibytes.
func Least(plan *topology.Plan) int64 {
	batches := growth(plan, min(plan.Batch.Pending, leastPending)) * int64(min(plan.Batch.MaxBytes, leastBatchBytes))
	return (max(runtimeBytes, batchShare*batches) + mebibyte - 1) / mebibyte * mebibyte
}

// growth estimates the memory of all batches in flight, as a multiple of one batch's input.
// Each pending batch keeps its record, which is about as large as its input, and its output.
func growth(plan *topology.Plan, pending int) (factor int64) {
	for _, group := range plan.Groups {
		if group.Kind != topology.BatchKind {
			continue
		}
		factor += int64(inputCopies + pending)
		for _, node := range group.Nodes {
			if holdsBatch(node) {
				factor += holderGrowth
			}
			factor += outputGrowth(group, node) * int64(outputCopies+pending)
		}
	}
	return factor
}

// outputGrowth estimates what a node gives a stream sink, as a multiple of the input.
func outputGrowth(group *topology.BatchGroup, node *topology.Node) int64 {
	write, writes := node.Step.(*topology.Write)
	if !writes {
		return 0
	}
	if _, streams := write.Sink.Plugin.(plugins.StreamSink); !streams {
		return 0
	}
	if slices.ContainsFunc(group.Nodes, fansOut) {
		return fannedOutput
	}
	return plainOutput
}

func fansOut(node *topology.Node) bool {
	switch step := node.Step.(type) {
	case *topology.Explode, *topology.Function, *topology.Scan, *topology.Join:
		return true
	case *topology.Lookup:
		return step.State.Writer == nil
	}
	return false
}

// BatchBytes returns the share of all batches in flight.
func (b *Budget) BatchBytes() int64 { return b.Total() / batchShare }

func holdsBatch(node *topology.Node) bool {
	switch step := node.Step.(type) {
	case *topology.Aggregate, *topology.Join:
		return true
	case *topology.PersistentAggregate:
		return len(step.Key) > 0
	case *topology.Lookup:
		return step.State.Writer != nil
	}
	return node.Stored != nil
}
