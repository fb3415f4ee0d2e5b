package parquet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"tridentctl/plugins/format/internal/record"
	"tridentctl/plugins/format/parquet/internal/footer"
	"tridentctl/plugins/tuple"
)

// mostNestedBytes keeps the JSON of one chunk within what a vector can hold.
const mostNestedBytes = 1 << 30

var (
	errTooLong = errors.New("it is longer than max_record_bytes")
	errNotJSON = errors.New("it holds text that is marked as JSON, and is not")
)

// assembler puts a struct, a list or a map together from the levels of its leaves, as JSON.
type assembler struct {
	cursors     []cursor
	firstColumn int // that of the first cursor
	mostBytes   int
	values      valueReader

	text      []byte
	flaw      error // why the current row is a bad record
	isDamaged bool  // the leaves disagree
}

func (s *scratch) fillNested(source *source, cursors []cursor, recordBytes int) error {
	a, n, out := &s.assembler, source.node, s.own[source.place]
	*a = assembler{cursors: cursors, firstColumn: n.Column, mostBytes: recordBytes, text: a.text}
	out.Resize(s.chunk.Len)
	clear(out.Spans)
	for row := range s.chunk.Len {
		a.text, a.flaw = a.text[:0], nil
		if n.IsRepeated && cursors[0].definition() < n.Parent.Definition {
			a.skip(n)
		} else {
			a.member(n, source.steps)
		}
		if a.isDamaged || slices.ContainsFunc(cursors, func(c cursor) bool { return c.repetition() > 0 }) {
			return fmt.Errorf("the levels of column %q do not fit together", n.Path())
		}
		if err := a.set(source, out, row); err != nil {
			out.SetNil(row)
			s.refuse(row, err)
		}
		if out.Size() > mostNestedBytes {
			return fmt.Errorf("column %q has more than the limit of 1 GiB in %d rows", n.Path(), row+1)
		}
	}
	return nil
}

func (a *assembler) set(source *source, out *tuple.Vector, row int) error {
	switch {
	case a.flaw != nil:
		return source.BadValue(a.text, a.flaw)
	case len(a.text) == 0 || len(source.steps) > 0 && source.IsNil(unquoted(a.text)):
		out.SetNil(row)
		return nil
	default:
		return source.SetJSON(out, row, a.text)
	}
}

func unquoted(text []byte) []byte {
	if text[0] == '"' {
		return text[1 : len(text)-1]
	}
	return text
}

func (a *assembler) first(n *footer.Node) *cursor { return &a.cursors[n.Column-a.firstColumn] }

// skip passes the entry that each leaf has for a node that is null or empty.
func (a *assembler) skip(n *footer.Node) {
	for _, leaf := range n.Leaves {
		c := a.first(leaf)
		a.isDamaged = a.isDamaged || c.isAtEnd() || c.definition() >= n.Definition
		c.advance(1)
	}
}

// member appends a node whose parent is there. With steps it appends only what they lead to, if anything.
func (a *assembler) member(n *footer.Node, steps []string) {
	switch {
	case n.IsRepeated:
		a.list(n, steps, func(steps []string) { a.value(n, steps) })
	case a.first(n).definition() < n.Definition:
		a.skip(n)
		a.punctuate("null", steps)
	default:
		a.value(n, steps)
	}
}

// value is member for one value of a node, which is not null.
func (a *assembler) value(n *footer.Node, steps []string) {
	switch n.Shape {
	case footer.Leaf:
		a.keepIf(len(steps) == 0, func() { a.leaf(n) })
	case footer.List:
		repeated, element := n.Children[0], n.Element()
		if element == repeated {
			a.member(repeated, steps)
		} else {
			a.list(repeated, steps, func(steps []string) { a.member(element, steps) })
		}
	case footer.Map:
		a.punctuate("{", steps)
		a.repeat(n.Children[0], func(i int) { a.pair(n.Children[0], i, steps) })
		a.punctuate("}", steps)
	default:
		a.punctuate("{", steps)
		for i, child := range n.Children {
			if len(steps) > 0 {
				a.keepIf(child == n.Child(steps[0]), func() { a.member(child, steps[1:]) })
				continue
			}
			a.separate(i)
			a.text = append(tuple.QuoteJSON(a.text, []byte(child.Name)), ':')
			a.member(child, nil)
		}
		a.punctuate("}", steps)
	}
}

func (a *assembler) list(repeated *footer.Node, steps []string, element func(steps []string)) {
	a.punctuate("[", steps)
	a.repeat(repeated, func(i int) {
		if len(steps) > 0 {
			a.keepIf(steps[0] == strconv.Itoa(i), func() { element(steps[1:]) })
			return
		}
		a.separate(i)
		element(nil)
	})
	a.punctuate("]", steps)
}

// pair appends an entry of a map. With steps, the first entry that has their key counts.
func (a *assembler) pair(pairs *footer.Node, i int, steps []string) {
	if len(steps) == 0 {
		a.separate(i)
	}
	start := len(a.text)
	if a.member(pairs.Children[0], nil); a.flaw == nil && !a.isDamaged && a.text[start] != '"' {
		a.text = tuple.QuoteJSON(a.text[:start], slices.Clone(a.text[start:]))
	}
	if len(steps) == 0 {
		a.text = append(a.text, ':')
		a.member(pairs.Children[1], nil)
		return
	}
	isWanted := string(a.text[start:]) == string(tuple.QuoteJSON(nil, []byte(steps[0])))
	a.text = a.text[:start]
	a.keepIf(isWanted && start == 0, func() { a.member(pairs.Children[1], steps[1:]) })
}

func (a *assembler) repeat(n *footer.Node, each func(i int)) {
	c := a.first(n)
	if c.definition() < n.Definition {
		a.skip(n)
		return
	}
	for i := 0; i == 0 || c.repetition() == n.Repetition && !a.isDamaged; i++ {
		start := len(a.text)
		if each(i); len(a.text) > a.mostBytes {
			a.text, a.flaw = a.text[:start], cmp.Or(a.flaw, errTooLong)
		}
	}
}

func (a *assembler) leaf(n *footer.Node) {
	c := a.first(n)
	if a.isDamaged = a.isDamaged || c.isAtEnd() || c.definition() < n.Definition; a.isDamaged {
		return
	}
	if a.flaw == nil {
		a.values.leaf = n
		v := a.values.at(&c.page.values, int(c.page.placeOf(c.entry)))
		if a.text, a.flaw = v.AppendJSON(a.text); v.Kind == record.JSON && !json.Valid(v.Bytes) {
			a.flaw = errNotJSON
		}
	}
	c.advance(1)
}

// keepIf takes back what write appends, unless it is wanted. The cursors move on either way.
func (a *assembler) keepIf(isWanted bool, write func()) {
	size, flaw := len(a.text), a.flaw
	if !isWanted {
		a.flaw = errTooLong // so that no value is formatted
	}
	if write(); !isWanted {
		a.text, a.flaw = a.text[:size], flaw
	}
}

func (a *assembler) punctuate(mark string, steps []string) {
	if len(steps) == 0 {
		a.text = append(a.text, mark...)
	}
}

func (a *assembler) separate(i int) {
	if i > 0 {
		a.text = append(a.text, ',')
	}
}
