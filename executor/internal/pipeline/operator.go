// Package pipeline schedules the nodes of a batch group over one batch, and defines the
// lifecycle of their operators.
//
// A batch flows in stages. A stage starts at a pipeline breaker, which is a spout or a
// node that had to see all its input first, and pushes chunks through every node that it
// reaches until the next breaker. The breaker's parts are shared out in consecutive runs
// over instances of the stage, one for each worker. The next breaker keeps its input by
// instance and reads the instances in order, so it sees the same sequence for any number
// of workers.
//
// A chunk has its node's fields, then the hidden columns that columns.go describes.
package pipeline

import (
	"tridentctl/executor/internal/state"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// Consumer takes chunks, which are lent for the call.
type Consumer func(*tuple.Chunk) error

// Operator is a node at work on one batch at a time. Each Run has its own. An operator
// embeds Base, and overrides the methods that it needs.
//
// For each batch the run calls Reset on every operator. It then takes the nodes in order,
// calling Seal and Apply and running the node's stage, and last calls Finish on all. It
// does as much of that as it can in Run.Prepare, which overlaps with other batches. The
// rest waits for Run.Apply: every Apply and Finish, the stage of a node that uses state,
// and all that comes after such a stage. After an error the later calls are left out.
type Operator interface {
	// Reset drops what is left of the batch before.
	Reset()
	// Open returns the consumer of one input in one instance. It is called once for each,
	// never concurrently. The consumers of different instances run at the same time, so
	// each needs buffers of its own. Instance.Output gives the place to pass chunks on to.
	Open(inst *Instance, side int) Consumer
	// Seal is called once all the batch's input has arrived. It must not use state.
	Seal() error
	// Apply reads and changes state. Batches get here one at a time, in order of txid.
	Apply() error

	// Parts returns the number of parts in the output of a pipeline breaker, which is an
	// operator that starts a stage. It must not depend on the number of workers. It is 0
	// for an operator that passes chunks on as they come.
	Parts() int
	// Cost returns about the cost of a part, in bytes of input.
	Cost(part int) int
	// Origin returns the origin of a part's tuples, or UnknownOrigin.
	Origin(part int) string
	// Emitter returns the function that gives out a part in one instance. Like Open, it is
	// called once for each instance.
	Emitter(inst *Instance) func(part int) error

	// Finish is called once every node is through the batch.
	Finish()
	// Release is called once the batch's changes have been copied to the log.
	Release()
}

// Base gives an operator a default for each method, which does nothing.
type Base struct{}

// Reset implements Operator.
func (Base) Reset() {}

// Open implements Operator.
func (Base) Open(*Instance, int) Consumer { return Discard }

// Seal implements Operator.
func (Base) Seal() error { return nil }

// Apply implements Operator.
func (Base) Apply() error { return nil }

// Parts implements Operator.
func (Base) Parts() int { return 0 }

// Cost implements Operator.
func (Base) Cost(int) int { return KeyCost * tuple.ChunkRows }

// Origin implements Operator.
func (Base) Origin(int) string { return UnknownOrigin }

// Emitter implements Operator.
func (Base) Emitter(*Instance) func(int) error { return nil }

// Finish implements Operator.
func (Base) Finish() {}

// Release implements Operator.
func (Base) Release() {}

// Discard is a Consumer that drops its input.
func Discard(*tuple.Chunk) error { return nil }

// Definition tells the pipeline how to run a node. It is made once for a program, so
// whatever New captures is shared by all the batches in flight.
type Definition struct {
	New func(*Run) Operator
	// NewState, if set, returns the node's operator state, empty. The plan's node gives its
	// name and signature.
	NewState func() state.Table
	// PassesOn is set if the output does not depend on the operator state, so it need not wait for Apply.
	PassesOn bool
	// Queries is the state that the node looks into, if any.
	Queries *topology.State
	// ReadsState is set if the output depends on a state that a stream writes.
	ReadsState bool
	// Expires is a state whose expired keys the node gives out, so that expiry needs a batch.
	Expires *topology.State
	// CallsOut is set if Seal calls a user's code or another process, which may take any
	// time. During Run.Apply, no other method of an operator may do that.
	CallsOut bool
	// Resource is what the node uses outside the process, if anything.
	Resource Resource
}

// Stateless defines an operator that holds nothing, and so is only its Open.
func Stateless(open func(inst *Instance, side int) Consumer) Definition {
	return Definition{New: func(*Run) Operator { return stateless{consumer: open} }}
}

type stateless struct {
	Base
	consumer func(*Instance, int) Consumer
}

func (s stateless) Open(inst *Instance, side int) Consumer { return s.consumer(inst, side) }
