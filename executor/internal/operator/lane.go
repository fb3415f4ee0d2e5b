package operator

import (
	"runtime"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// laneWeight is the least input, in bytes, that is worth a lane of its own.
const laneWeight = 128 << 10

// lane is one worker's path through a stage.
type lane struct {
	run     *Run
	order   int // among all lanes of the run
	emit    func(part int) error
	outputs map[*node]consumer
	counts  *Counts
	letters *deadLetters

	part int // the one being emitted
	// partStarts counts the parts emitted so far, so a node can tell when a new one starts.
	partStarts int
}

// runStage pushes all of a source's output as far as it goes.
func (r *Run) runStage(n *node, s source) error {
	cuts := shareOut(s, r.options.Workers.count())
	lanes := r.lanes(n, s, len(cuts)-1)
	return r.each(len(lanes), func(i int) error {
		l := lanes[i]
		for l.part = cuts[i]; l.part < cuts[i+1]; l.part++ {
			l.partStarts++
			if err := l.emit(l.part); err != nil {
				return err
			}
			if len(lanes) > 1 {
				runtime.Gosched() // reading, committing and queries should not wait for a whole lane
			}
		}
		return nil
	})
}

// shareOut cuts a source's parts into runs of about equal weight, and returns their bounds.
func shareOut(s source, workers int) []int {
	parts, total := s.parts(), 0
	if parts == 0 {
		return []int{0}
	}
	for part := range parts {
		total += s.weight(part)
	}
	lanes := min(workers, 1+total/laneWeight)
	cuts, sum := []int{0}, 0
	for part := range parts {
		weight := s.weight(part)
		if part > 0 && len(cuts) < lanes && (sum+weight/2)*lanes >= total*len(cuts) {
			cuts = append(cuts, part)
		}
		sum += weight
	}
	return append(cuts, parts)
}

// lanes returns the first count lanes of a stage, building those that are new.
func (r *Run) lanes(n *node, s source, count int) []*lane {
	for i := len(r.stages[n.index]); i < count; i++ {
		l := &lane{run: r, order: n.index*r.options.Workers.count() + i, outputs: map[*node]consumer{}}
		r.rejects.open(l)
		l.emit = s.emitter(l)
		r.stages[n.index] = append(r.stages[n.index], l)
	}
	return r.stages[n.index][:count]
}

// output returns what hands a node's chunks to all its readers in this lane.
func (l *lane) output(n *node) consumer {
	if out, opened := l.outputs[n]; opened {
		return out
	}
	readers := make([]consumer, len(n.readers))
	for i, e := range n.readers {
		readers[i] = l.run.operators[e.reader.index].open(l, e.side)
		// Readers of one partition may differ in their number of tasks.
		if step, repartitions := n.Step.(*topology.Repartition); repartitions {
			readers[i] = repartition(l, step, e, readers[i])
		}
	}
	l.outputs[n] = func(chunk *tuple.Chunk) error {
		l.run.emitted[n.index].Add(int64(chunk.Len))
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
	return l.outputs[n]
}
