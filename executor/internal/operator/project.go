package operator

import "tridentctl/plugins/tuple"

// pass hands chunks on as they are.
type pass struct{ node *node }

func (p pass) open(l *lane, _ int) consumer { return l.output(p.node) }

// project picks and reorders columns. With several inputs it is a merge.
type project struct {
	node   *node
	fields [][]int // by input
}

func (p project) open(l *lane, side int) consumer {
	out, next := p.node.newFrame(), l.output(p.node)
	return func(in *tuple.Chunk) error {
		out.Len = in.Len
		out.Columns = append(pick(out.Columns, in, p.fields[side]), tasksOf(in))
		return next(out)
	}
}
