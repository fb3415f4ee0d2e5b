package pipeline

import (
	"cmp"
	"runtime"
	"slices"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

const (
	// InstanceCost is the least input, in bytes, that is worth an instance of its own.
	InstanceCost = 128 << 10
	// KeyCost is about the cost of handling one key, in bytes of input.
	KeyCost = 32
)

// Instance is one worker's copy of a stage's pipeline.
type Instance struct {
	Run     *Run
	source  Operator // the breaker that starts the stage; nil for a side output
	order   int      // among all instances of the run
	emit    func(part int) error
	outputs map[*Node]Consumer
	Counts  *Counts
	badRows []BadRow // the first few
	letters *deadLetters
	watch   stopwatch

	Part int // the one being emitted
	// partStarts counts the parts emitted so far, so a node can tell when a new one starts.
	partStarts int
}

// RunStage pushes all of a pipeline breaker's output as far as it goes.
func (r *Run) RunStage(n *Node, s Operator) error {
	if s.Parts() == 0 {
		return nil
	}
	cuts := r.ShareOut(s)
	instances := r.instances(n, s, len(cuts)-1)
	caller := r.watch.switchTo(nil) // the instances time themselves
	defer r.watch.switchTo(caller)
	return r.Each(len(instances), func(i int) error {
		inst := instances[i]
		for inst.Part = cuts[i]; inst.Part < cuts[i+1]; inst.Part++ {
			inst.partStarts++
			inst.watch.switchTo(n)
			err := inst.emit(inst.Part)
			inst.watch.switchTo(nil)
			if err != nil {
				return err
			}
			if len(instances) > 1 {
				runtime.Gosched() // reading, committing and queries should not wait for a whole instance
			}
		}
		return nil
	})
}

// ShareOut cuts a breaker's parts into runs of about equal cost, and returns their bounds.
func (r *Run) ShareOut(s Operator) []int {
	parts, total := s.Parts(), 0
	for part := range parts {
		total += s.Cost(part)
	}
	instances := min(r.options.Workers.count(), 1+total/InstanceCost)
	cuts, sum := []int{0}, 0
	for part := range parts {
		cost := s.Cost(part)
		if part > 0 && len(cuts) < instances && (sum+cost/2)*instances >= total*len(cuts) {
			cuts = append(cuts, part)
		}
		sum += cost
	}
	return append(cuts, parts)
}

// instances returns the first count instances of a stage, building those that are new.
func (r *Run) instances(n *Node, s Operator, count int) []*Instance {
	for i := len(r.stages[n.index]); i < count; i++ {
		inst := &Instance{Run: r, source: s, order: n.index*r.options.Workers.count() + i, outputs: map[*Node]Consumer{}}
		inst.watch = r.newStopwatch()
		r.rejects.open(inst)
		inst.emit = s.Emitter(inst)
		r.stages[n.index] = append(r.stages[n.index], inst)
	}
	return r.stages[n.index][:count]
}

// Output returns what hands a node's chunks to all its readers in this instance.
func (inst *Instance) Output(n *Node) Consumer {
	if out, opened := inst.outputs[n]; opened {
		return out
	}
	readers := make([]Consumer, len(n.readers))
	for i, e := range n.readers {
		readers[i] = inst.timed(e.reader, inst.open(e))
		// Readers of one partition may differ in their number of tasks.
		if step, repartitions := n.Step.(*topology.Repartition); repartitions {
			readers[i] = repartition(inst, step, e, readers[i])
		}
	}
	inst.outputs[n] = func(chunk *tuple.Chunk) error {
		if inst.Run.IsRequest() && inst.Run.Batch.Context.Err() != nil {
			return inst.Run.Batch.Context.Err()
		}
		inst.Run.counts[n.index].emitted.Add(int64(chunk.Len))
		for _, read := range readers {
			if chunk.Len == 0 {
				break
			}
			if err := read(chunk); err != nil {
				return err
			}
		}
		return nil
	}
	return inst.outputs[n]
}

// NewSideOutput returns an instance that belongs to no stage, through which an operator
// can count, reject and write tuples in its Seal or Apply. Calls must not overlap with a stage.
func (r *Run) NewSideOutput() *Instance {
	inst := &Instance{Run: r, order: (len(r.program.nodes) + r.sideOutputs) * r.options.Workers.count()}
	r.sideOutputs++
	r.rejects.open(inst)
	return inst
}

// PerInstance holds one value for each instance that reaches a node, in input order.
type PerInstance[T any] struct {
	orders []int
	Values []T
}

// Add adds the value of an instance.
func (p *PerInstance[T]) Add(inst *Instance, value T) {
	at, _ := slices.BinarySearchFunc(p.orders, inst.order, cmp.Compare)
	p.orders, p.Values = slices.Insert(p.orders, at, inst.order), slices.Insert(p.Values, at, value)
}
