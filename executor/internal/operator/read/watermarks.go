package read

import (
	"tridentctl/executor/internal/pipeline"
	"tridentctl/topology"
)

// Watermark is how far a spout has come in event time, in Unix nanoseconds. Before any
// tuple, a time is the least int64.
type Watermark struct {
	At int64
	// Partitions has the greatest time of each that is unfinished, by id.
	Partitions map[string]int64
}

// Watermarks returns a copy of the progress of each spout that has a watermark.
func Watermarks(p *pipeline.Program, states pipeline.States) map[*topology.Spout]Watermark {
	watermarks := map[*topology.Spout]Watermark{}
	for _, n := range p.Nodes() {
		if step, reads := n.Step.(*topology.Read); reads && step.Spout.Watermark != nil {
			g := states.OperatorState(n.Descriptor).(*generator)
			w := Watermark{g.At, make(map[string]int64, len(g.Partitions))}
			for id, partition := range g.Partitions {
				w.Partitions[id] = partition.Greatest
			}
			watermarks[step.Spout] = w
		}
	}
	return watermarks
}
