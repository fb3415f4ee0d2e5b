package expr

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/expr-lang/expr/vm"

	"tridentctl/plugins/tuple"
)

// Limits on what an expression makes, as opposed to what it is given.
const (
	maxValueBytes    = 16 << 20
	maxVectorBytes   = 128 << 20
	maxConstantBytes = 64 << 20
	elementBytes     = 8
)

var (
	errValueTooLarge     = errors.New("a result is larger than 16 MiB")
	errVectorTooLarge    = errors.New("the results for the elements of this tuple's lists are together larger than 128 MiB")
	errConstantsTooLarge = errors.New("the expression's constants are together larger than 64 MiB")
)

// call is one node at work on one frame. Before apply runs, out has a row for
// each of the frame's, already nil where an argument is.
//
// Small functions that return an apply are marked go:noinline. Where Go inlines one,
// it inlines nothing in the closure, whose loop then makes several calls for each row.
type call struct {
	node  *node
	frame *frame
	args  []*tuple.Vector
	out   *tuple.Vector

	scratch []byte
	picks   []uint32
	missing []bool
	blocks  []wordBlock
	spaces  []uint64
	machine *vm.VM
}

func newCall(n *node) *call { return &call{node: n, out: tuple.NewVector(n.typ)} }

func (b *builder) callKernel(n *node) kernel {
	c := newCall(n)
	args := make([]kernel, len(n.args))
	for i, arg := range n.args {
		args[i] = b.kernel(arg)
	}
	return func(f *frame) *tuple.Vector {
		c.begin(f)
		for _, arg := range args {
			values := arg(f)
			c.args = append(c.args, values)
			if !n.takesNil {
				c.inheritNils(values)
			}
		}
		n.apply(c)
		return c.out
	}
}

func (c *call) begin(f *frame) {
	c.frame, c.args = f, c.args[:0]
	c.out.Reset()
	c.out.Resize(f.n)
	clear(c.out.Spans)
}

func (c *call) inheritNils(from *tuple.Vector) {
	if len(c.out.Nils) == 0 {
		c.out.Nils = append(c.out.Nils, from.Nils...)
		return
	}
	for i, isNil := range from.Nils {
		c.out.Nils[i] = c.out.Nils[i] || isNil
	}
}

// rows yields the rows that need a value.
func (c *call) rows(yield func(int) bool) {
	for i := range c.frame.n {
		if !c.out.IsNil(i) && !yield(i) {
			return
		}
	}
}

// fail makes row i a failure that shows the node and its arguments' values.
// A row that is nil has none, so loops may compute on whatever lies under a nil.
func (c *call) fail(i int, cause error) {
	if c.out.IsNil(i) {
		return
	}
	c.out.SetNil(i)
	c.frame.fail(i, func() error {
		var values []string
		for k, arg := range c.args {
			if c.node.args[k].value == nil {
				values = append(values, shorten(c.node.args[k].String())+" is "+showValue(arg, i))
			}
		}
		if len(values) == 0 {
			return fmt.Errorf("%s: %w", shorten(c.node.String()), cause)
		}
		return fmt.Errorf("%s: %w (%s)", shorten(c.node.String()), cause, strings.Join(values, ", "))
	})
}

// exceed records that row i found the frame's rows together past a limit. That is the
// tuple's failure only if it is alone in its chunk; otherwise the chunk must be cut.
func (c *call) exceed(i int, cause error) {
	e := c.frame.evaluator
	if e.chunk.Len == 1 {
		c.fail(i, cause)
		return
	}
	e.tooLarge = true
	c.out.SetNil(i)
}

func showValue(v *tuple.Vector, i int) string {
	switch {
	case v.IsNil(i):
		return "nil"
	case v.Type == duration:
		return time.Duration(v.Ints[i]).String()
	case valueBytes(v, i) > 1<<16:
		return "too long to show"
	default:
		return shorten(string(v.FormatJSON(nil, i)))
	}
}

func (c *call) setInt(i int, x int64, err error) {
	if c.out.Ints[i] = x; err != nil {
		c.fail(i, err)
	}
}

// fits reports whether row i may have a result of size bytes, and fails it otherwise.
func (c *call) fits(i, size int) bool {
	switch {
	case c.frame.evaluator.tooLarge: // the attempt is being given up, so spare the work
		c.out.SetNil(i)
	case size > maxValueBytes:
		c.fail(i, errValueTooLarge)
	case ownedBytes(c.out)+size > maxVectorBytes:
		c.exceed(i, errVectorTooLarge)
	default:
		return true
	}
	return false
}

func ownedBytes(v *tuple.Vector) int {
	if v.Elems == nil {
		return len(v.Bytes)
	}
	return v.Elems.Len()*elementBytes + ownedBytes(v.Elems)
}

// valueBytes returns what a copy of row i would take, counting no further than
// just past maxValueBytes. Rows share text and elements, so a copy can dwarf its vector.
func valueBytes(v *tuple.Vector, i int) int {
	switch {
	case len(v.Spans) == 0:
		return 0
	case v.Type.IsText():
		return v.Spans[i].Len()
	}
	size := v.Spans[i].Len() * elementBytes
	for k := v.Spans[i].Start; k < v.Spans[i].End && size <= maxValueBytes && len(v.Elems.Spans) > 0; k++ {
		size += valueBytes(v.Elems, int(k))
	}
	return size
}

// fitsArguments is fits for a result that is as large as row i's arguments.
func (c *call) fitsArguments(i int) bool {
	size := 0
	for _, arg := range c.args {
		if size <= maxValueBytes {
			size += valueBytes(arg, i)
		}
	}
	return c.fits(i, size)
}

// setText takes out.Bytes with row i's text appended.
func (c *call) setText(i int, extended []byte) {
	if start := len(c.out.Bytes); c.fits(i, len(extended)-start) {
		c.out.Bytes, c.out.Spans[i] = extended, span(start, len(extended))
	}
}

// endList makes row i the elements appended to out.Elems since start.
func (c *call) endList(i, start int) { c.out.Spans[i] = span(start, c.out.Elems.Len()) }

// copyRow sets row i to row j of src.
func (c *call) copyRow(i int, src *tuple.Vector, j int) {
	if len(src.Spans) == 0 || c.fits(i, 0) {
		c.out.SetFrom(i, src, j)
	}
}

func span(start, end int) tuple.Span { return tuple.Span{Start: uint32(start), End: uint32(end)} }

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
