package footer

import (
	"errors"
	"fmt"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

const mostDepth = 100

// Shape says how a node's values are put together.
type Shape uint8

// The shapes. The only child of a List or a Map is repeated.
const (
	Leaf Shape = iota
	Struct
	List
	Map
)

// Node is a column, or a group of them.
type Node struct {
	Name       string
	Parent     *Node
	Shape      Shape
	IsRepeated bool
	// Definition and Repetition are the levels of a value of this node.
	Definition, Repetition uint32
	Children               []*Node
	Leaves                 []*Node // in order; a leaf has itself

	Column int // a leaf's place among the chunks of a row group
	Type
}

// Path returns the names from the root down, with dots between them.
func (n *Node) Path() string {
	if n.Parent == nil || n.Parent.Parent == nil {
		return n.Name
	}
	return n.Parent.Path() + "." + n.Name
}

// Element returns the node that has a list's elements: its repeated child, or the one inside
// that. The rules are those for backward compatibility in the specification's LogicalTypes.md.
func (n *Node) Element() *Node {
	repeated := n.Children[0]
	if len(repeated.Children) != 1 || repeated.Children[0].IsRepeated || repeated.Name == "array" || repeated.Name == n.Name+"_tuple" {
		return repeated
	}
	return repeated.Children[0]
}

// Child returns the member with a name, or else the only one whose name differs just in case, or nil.
func (n *Node) Child(name string) (alike *Node) {
	count := 0
	for _, child := range n.Children {
		if child.Name == name {
			return child
		}
		if strings.EqualFold(child.Name, name) {
			alike, count = child, count+1
		}
	}
	if count > 1 {
		return nil
	}
	return alike
}

// schemaBuilder takes the elements of a schema, which are listed depth first.
type schemaBuilder struct {
	rest   []format.SchemaElement
	leaves []*Node
}

func buildSchema(elements []format.SchemaElement) (*Node, error) {
	b := schemaBuilder{rest: elements, leaves: make([]*Node, 0, len(elements))}
	return b.next(nil, 0)
}

func (b *schemaBuilder) next(parent *Node, depth int) (n *Node, err error) {
	if len(b.rest) == 0 {
		return nil, errors.New("the schema ends too early")
	}
	if depth > mostDepth {
		return nil, fmt.Errorf("the schema nests deeper than the limit of %d", mostDepth)
	}
	e := &b.rest[0]
	b.rest, n = b.rest[1:], &Node{Name: e.Name, Parent: parent, Shape: Struct, Column: len(b.leaves)}
	if parent != nil {
		n.Definition, n.Repetition = parent.Definition, parent.Repetition
		if e.RepetitionType.V != format.Required {
			n.Definition++
		}
		if n.IsRepeated = e.RepetitionType.V == format.Repeated; n.IsRepeated {
			n.Repetition++
		}
	}
	if parent != nil && e.NumChildren.V == 0 && e.Type.Valid {
		n.Shape, b.leaves = Leaf, append(b.leaves, n)
		if n.Type, err = typeOf(e); err != nil {
			return nil, fmt.Errorf("column %q %w", n.Path(), err)
		}
	}
	for range e.NumChildren.V {
		child, err := b.next(n, depth+1)
		if err != nil {
			return nil, err
		}
		if len(child.Leaves) > 0 { // an empty group stores nothing
			n.Children = append(n.Children, child)
		}
	}
	if n.Leaves = b.leaves[n.Column:]; parent != nil && len(n.Children) == 1 && n.Children[0].IsRepeated {
		n.Shape = shapeOf(e, n.Children[0])
	}
	return n, nil
}

func shapeOf(e *format.SchemaElement, repeated *Node) Shape {
	_, isList := e.LogicalType.Value.(*format.ListType)
	_, isMap := e.LogicalType.Value.(*format.MapType)
	if converted, has := e.ConvertedType.Get(); has {
		isList, isMap = converted == deprecated.List, converted == deprecated.Map || converted == deprecated.MapKeyValue
	}
	switch {
	case isMap && len(repeated.Children) == 2:
		return Map
	case isMap || isList: // a map without values is a list of its keys
		return List
	default:
		return Struct
	}
}
