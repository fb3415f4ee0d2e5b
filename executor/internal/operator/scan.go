package operator

import (
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

func newScan(r *Run, n *node, step *topology.Scan) operator {
	if step.State.Plugin != nil {
		return scan{r, n, step}
	}
	return &waiting{inner: scan{r, n, step}}
}

// scan joins each tuple with every row of a state.
type scan struct {
	run  *Run
	node *node
	step *topology.Scan
}

func (s scan) open(l *lane, _ int) consumer {
	fetch := &fetcher{node: s.node, fields: s.step.Fields, next: l.output(s.node)}
	var matches pairs
	return func(in *tuple.Chunk) error {
		return s.eachChunk(func(entries *tuple.Chunk) error {
			matches.start(func(inRows, entryRows []uint32) error { return fetch.emit(in, inRows, entries, entryRows) })
			for row := range uint32(in.Len) {
				for entry := range uint32(entries.Len) {
					matches.add(row, entry)
				}
			}
			return matches.finish()
		})
	}
}

func (s scan) eachChunk(visit func(*tuple.Chunk) error) error {
	if s.step.State.Plugin != nil {
		return s.run.batch.Tables[s.step.State].Scan(visit)
	}
	return s.run.states.State(s.step.State).Scan(visit)
}
