package expr

import (
	"slices"

	"tridentctl/plugins/tuple"
)

// Failure is a row on which an expression has no result.
type Failure struct {
	Row int
	Err error
}

// Evaluator runs a program. It keeps buffers, so each goroutine needs its own.
type Evaluator struct {
	root     kernel
	top      frame
	chunk    *tuple.Chunk
	now      int64
	failures []Failure
	failed   []bool // by row; empty until a row fails
	tooLarge bool   // the rows together passed a limit on a vector
}

// NewEvaluator returns an evaluator of the program.
func (p *Program) NewEvaluator() *Evaluator {
	b := &builder{slots: map[*node]*slot{}}
	return &Evaluator{root: b.kernel(p.root)}
}

// Eval returns a value for each row of chunk; now is what now() gives. Failures
// are sorted by row, at most one a row, and the value at such a row is
// arbitrary. The results are lent until the next Eval, and may borrow from chunk.
func (e *Evaluator) Eval(chunk *tuple.Chunk, now int64) (*tuple.Vector, []Failure) {
	result, failures, fits := e.TryEval(chunk, now)
	if fits {
		return result, failures
	}
	whole, middle := tuple.NewVector(result.Type), chunk.Len/2
	for _, bounds := range [][2]int{{0, middle}, {middle, chunk.Len}} {
		values, failed := e.Eval(chunk.Window(bounds[0], bounds[1]), now)
		whole.AppendRows(values, tuple.Sequence(values.Len()))
		for _, failure := range failed {
			failures = append(failures, Failure{bounds[0] + failure.Row, failure.Err})
		}
	}
	return whole, failures
}

// TryEval is Eval in bounded memory. If the rows together need more, fits is false, the
// values mean nothing, and the caller should try again with fewer. One row always fits.
func (e *Evaluator) TryEval(chunk *tuple.Chunk, now int64) (values *tuple.Vector, failures []Failure, fits bool) {
	e.chunk, e.now, e.failures, e.failed, e.tooLarge = chunk, now, e.failures[:0], e.failed[:0], false
	e.top = frame{evaluator: e, n: chunk.Len}
	values = e.root(&e.top)
	if e.tooLarge || len(e.failures) == 0 {
		return values, nil, !e.tooLarge
	}
	slices.SortFunc(e.failures, func(a, b Failure) int { return a.Row - b.Row })
	return values, e.failures, true
}

// fold gives n its value if its arguments have theirs.
func (n *node) fold() error {
	if n.value != nil || len(n.args) == 0 && n.form != formList && n.form != formObject ||
		slices.ContainsFunc(n.args, func(arg *node) bool { return arg.value == nil }) {
		return nil
	}
	value, failures := (&Program{n}).NewEvaluator().Eval(&tuple.Chunk{Len: 1}, 0)
	if len(failures) > 0 {
		return failures[0].Err
	}
	n.value = value
	return nil
}

// A kernel returns one value for each row of a frame, lent until its next call.
type kernel func(*frame) *tuple.Vector

// frame is the rows that reach a node: the whole chunk, those that take a
// branch, or in a closure one for each element.
type frame struct {
	evaluator *Evaluator
	n         int
	parent    *frame   // nil for the whole chunk
	picks     []uint32 // each row's position in parent
	rows      []uint32 // and in the chunk
}

// enter makes f the rows of parent that are listed in f.picks.
func (f *frame) enter(parent *frame) *frame {
	f.evaluator, f.parent, f.n = parent.evaluator, parent, len(f.picks)
	f.rows = append(f.rows[:0], f.picks...)
	if parent.parent != nil {
		remap(f.rows, parent.rows)
	}
	return f
}

func remap(positions, through []uint32) {
	for i, position := range positions {
		positions[i] = through[position]
	}
}

// fail records the first failure of the tuple behind row i.
func (f *frame) fail(i int, explain func() error) {
	e := f.evaluator
	if f.parent != nil {
		i = int(f.rows[i])
	}
	if len(e.failed) == 0 {
		e.failed = append(e.failed, make([]bool, e.chunk.Len)...)
	}
	if !e.failed[i] {
		e.failed[i] = true
		e.failures = append(e.failures, Failure{i, explain()})
	}
}

// builder makes the kernels of one evaluator.
type builder struct{ slots map[*node]*slot }

// slot holds a variable's values for the rows of the frame that set it.
type slot struct {
	values *tuple.Vector
	frame  *frame
}

func (b *builder) declare(variable *node) *slot {
	b.slots[variable] = &slot{}
	return b.slots[variable]
}

func (b *builder) kernel(n *node) kernel {
	switch {
	case n.value != nil:
		return constantKernel(n.value)
	case n.form == formField:
		return fieldKernel(n)
	case n.form == formVariable:
		return variableKernel(n, b.slots[n.binding])
	case n.build != nil:
		return n.build(b, n)
	default:
		return b.callKernel(n)
	}
}

// constantKernel repeats value only when a frame is larger than any before.
func constantKernel(value *tuple.Vector) kernel {
	repeated := tuple.NewVector(value.Type)
	var window tuple.Vector
	return func(f *frame) *tuple.Vector {
		if f.n > repeated.Len() {
			repeated.View(value, make([]uint32, f.n))
		}
		window = repeated.Window(0, f.n)
		return &window
	}
}

func fieldKernel(n *node) kernel {
	out := tuple.NewVector(n.typ)
	return func(f *frame) *tuple.Vector {
		column := f.evaluator.chunk.Columns[n.field]
		if f.parent == nil {
			return column
		}
		out.View(column, f.rows)
		return out
	}
}

func variableKernel(n *node, variable *slot) kernel {
	out := tuple.NewVector(n.typ)
	var positions []uint32
	return func(f *frame) *tuple.Vector {
		if f == variable.frame {
			return variable.values
		}
		positions = append(positions[:0], f.picks...)
		for outer := f.parent; outer != variable.frame; outer = outer.parent {
			remap(positions, outer.picks)
		}
		out.View(variable.values, positions)
		return out
	}
}

func buildLet(b *builder, n *node) kernel {
	variable := b.declare(n.declares[0])
	value, body := b.kernel(n.args[0]), b.kernel(n.args[1])
	return func(f *frame) *tuple.Vector {
		*variable = slot{value(f), f}
		return body(f)
	}
}
