package operator

import (
	"tridentctl/executor/internal/keyed"
	"tridentctl/topology"
)

func dedupeLayout(n *node, step *topology.Dedupe) *keyed.Layout {
	return &keyed.Layout{Key: n.Schema.Pick(step.Key), TTL: step.TTL}
}

func dedupeHolding(n *node, step *topology.Dedupe) *Holding {
	layout := dedupeLayout(n, step)
	return &Holding{
		Name: n.holdingName("dedupe"), Signature: "key " + spellFields(layout.Key),
		New: func() Memory { return newKeyMemory(layout) },
	}
}

// dedupe passes on the first tuple of each key that its memory lacks.
type dedupe struct {
	tracing
	expired [][]byte
}

func newDedupe(r *Run, n *node, step *topology.Dedupe) operator {
	return &dedupe{tracing: newTracing(r, n, dedupeLayout(n, step), step.Key, nil)}
}

func (d *dedupe) apply() error {
	seen := d.run.states.Memory(d.node.holding).(*keyMemory).State
	d.expired = seen.Expire(d.run.batch.Now)
	return d.finish(func(shard int) error {
		d.trace.MarkNew(seen, shard)
		return nil
	})
}

func (d *dedupe) memoryChange() [][]byte { return d.trace.appendEncoded(d.expired) }

func (d *dedupe) emitter(l *lane) func(int) error {
	next := l.output(d.node)
	var firsts []uint32
	var out view
	return func(part int) error {
		in, places := d.part(part)
		firsts = firsts[:0]
		for row, place := range places {
			if d.results.Columns[0].IsTrue(int(place)) {
				firsts = append(firsts, uint32(row))
			}
		}
		if len(firsts) < in.Len {
			in = out.of(in, firsts, d.node.live)
		}
		return next(in)
	}
}
