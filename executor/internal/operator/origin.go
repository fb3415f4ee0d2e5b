package operator

import "tridentctl/plugins/tuple"

// A tuple's origin settles its order among tuples of equal event time in a way that
// does not depend on how batches were cut. Those of one origin come in the same order
// however that is done; those of different origins do not.

// byContents is the origin of tuples whose order depends on the batches, such as a
// join's. Their own values stand in for it.
const byContents = ""

// originator is a source whose parts each have an origin.
type originator interface {
	origin(part int) string
}

// origin returns the origin of the tuples that the lane is passing on.
func (l *lane) origin() string {
	if source, knows := l.run.operators[l.order/l.run.options.Workers.count()].(originator); knows {
		return source.origin(l.part)
	}
	return byContents
}

func (r *read) origin(part int) string {
	return r.spout.Name + "\x00" + r.run.batch.Input[r.spout][part].Partition
}

func (t *tracing) origin(part int) string { return t.chunks[part].origin }

func (o *timedOver) origin(int) string { return o.node.holding.Name }

// fillOrigins makes a string column the origins of a chunk that the lane is passing on.
func (l *lane) fillOrigins(origins *tuple.Vector, in *tuple.Chunk) {
	origin := l.origin()
	origins.Reset()
	origins.Bytes = append(origins.Bytes, origin...)
	origins.Resize(in.Len)
	for row := range origins.Spans {
		start := 0
		if origin == byContents {
			start = len(origins.Bytes)
			for _, column := range in.Columns[:len(in.Columns)-1] {
				origins.Bytes = column.EncodeValue(origins.Bytes, row)
			}
		}
		origins.Spans[row] = tuple.Span{Start: uint32(start), End: uint32(len(origins.Bytes))}
	}
}
