package operator

import "tridentctl/topology"

// Reach is how far a spout has come in event time, in Unix nanoseconds. Before any
// tuple, a time is the least int64.
type Reach struct {
	Watermark int64
	// Partitions has the greatest time of each that is unfinished, by id.
	Partitions map[string]int64
}

// Reaches returns a copy of the reach of each spout that has a watermark.
func (p *Program) Reaches(states States) map[*topology.Spout]Reach {
	reaches := map[*topology.Spout]Reach{}
	for _, n := range p.nodes {
		if step, reads := n.Step.(*topology.Read); reads && n.holding != nil {
			clock := states.Memory(n.holding).(*spoutClock)
			reach := Reach{clock.at, make(map[string]int64, len(clock.partitions))}
			for id, partition := range clock.partitions {
				reach.Partitions[id] = partition.greatest
			}
			reaches[step.Spout] = reach
		}
	}
	return reaches
}
