// Package operator runs the nodes of a batch group over one batch.
//
// A batch flows in stages. A stage starts at a source, which is a spout or a node
// that had to see all its input first, and pushes chunks through every node that
// it reaches until the next such node. The source's parts are shared out over
// lanes, one for each worker, in consecutive runs. Whatever gathers tuples keeps
// them by lane and reads the lanes in order, so it sees the same sequence for any
// number of workers.
//
// A chunk has one column more than its node has fields. It holds each tuple's
// task, and is nil unless a later node can tell tasks apart.
package operator

import (
	"cmp"
	"fmt"
	"slices"

	"tridentctl/executor/internal/keyed"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// consumer takes chunks, which are lent for the call.
type consumer func(*tuple.Chunk) error

// operator is a node at work on one batch at a time.
type operator interface {
	// open returns what takes one input's chunks in one lane. Opening l.output
	// gives the place to pass chunks on to.
	open(l *lane, side int) consumer
}

// source is an operator that starts a stage.
type source interface {
	// parts returns the number of parts of the output. It depends on the input alone.
	parts() int
	// weight returns about the cost of a part, in bytes of input.
	weight(part int) int
	// emitter returns what gives out a part in one lane.
	emitter(l *lane) func(part int) error
}

// gatherer is an operator that holds something of a batch.
type gatherer interface {
	// seal is called once all the input has arrived.
	seal() error
	// reset readies the operator for another batch.
	reset()
}

// applier is an operator that works on its node's memory.
type applier interface {
	// apply is called during Apply, after seal and before the node's stage, if it has one.
	apply() error
}

// borrower is an operator that holds one of its node's deltas beyond Apply.
type borrower interface{ releaseDelta() }

// concluder is an operator that has something to do once all nodes are through a batch.
type concluder interface{ conclude() }

// writer is an operator that changes a state.
type writer interface {
	// change returns the batch's change once it is sealed.
	change() Change
}

// Change is what a batch does to a state, or to the rows of a report.
type Change struct {
	State *topology.State
	Sink  *topology.Sink
	Delta *keyed.Delta
}

func newOperator(r *Run, n *node) operator {
	switch step := n.Step.(type) {
	case *topology.Read:
		return newRead(r, n, step.Spout)
	case *topology.Pass, *topology.Repartition:
		return pass{n}
	case *topology.Each:
		return each{n, step}
	case *topology.Map:
		return mapper{n, step}
	case *topology.Project:
		return project{n, [][]int{step.Fields}}
	case *topology.Merge:
		return project{n, step.Fields}
	case *topology.Filter:
		return filter{n, step}
	case *topology.Explode:
		return explode{n, step}
	case *topology.Peek:
		return peek{n, step}
	case *topology.Aggregate:
		return newBatchAggregate(r, n, step)
	case *topology.PersistentAggregate:
		return newPersistentAggregate(r, n, step)
	case *topology.PartitionPersist:
		return newPartitionPersist(r, n, step)
	case *topology.Lookup:
		return newLookup(r, n, step)
	case *topology.Scan:
		return newScan(r, n, step)
	case *topology.FirstN:
		return &firstN{node: n, step: step}
	case *topology.Join:
		return newJoin(n, step)
	case *topology.JoinWithin:
		return newJoinWithin(r, n, step)
	case *topology.Window:
		return newWindow(r, n, step)
	case *topology.Over:
		return newOver(r, n, step)
	case *topology.Dedupe:
		return newDedupe(r, n, step)
	case *topology.Function:
		return newFunction(r, n, step)
	case *topology.Write:
		return newWrite(r, n, step)
	case *topology.Reply:
		return &reply{node: n}
	}
	panic(fmt.Sprintf("no operator runs a %T", n.Step))
}

// perLane holds one value for each lane that reaches a node, in input order.
type perLane[T any] struct {
	orders []int
	values []T
}

func (p *perLane[T]) add(l *lane, value T) {
	at, _ := slices.BinarySearchFunc(p.orders, l.order, cmp.Compare)
	p.orders, p.values = slices.Insert(p.orders, at, l.order), slices.Insert(p.values, at, value)
}
