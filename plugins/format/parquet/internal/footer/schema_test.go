package footer

import (
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

func element(name string, repetition format.FieldRepetitionType, children int32) format.SchemaElement {
	return format.SchemaElement{
		Name: name, RepetitionType: thrift.New(repetition), NumChildren: thrift.New(children), Type: thrift.Null[format.Type]{V: format.Int32, Valid: children == 0},
	}
}

// The layouts are those of the specification's rules for backward compatibility.
func TestElementsOfOlderLists(t *testing.T) {
	list, x := element("l", format.Optional, 1), element("x", format.Required, 0)
	list.ConvertedType.Set(deprecated.List)
	for want, inside := range map[string][]format.SchemaElement{
		"l.bare":    {element("bare", format.Repeated, 0)},
		"l.pair":    {element("pair", format.Repeated, 2), x, x},
		"l.outer":   {element("outer", format.Repeated, 1), element("inner", format.Repeated, 0)},
		"l.array":   {element("array", format.Repeated, 1), x},
		"l.l_tuple": {element("l_tuple", format.Repeated, 1), x},
		"l.bag.x":   {element("bag", format.Repeated, 1), x},
	} {
		root, err := buildSchema(append([]format.SchemaElement{element("root", format.Required, 1), list}, inside...))
		if err != nil {
			t.Fatal(err)
		}
		if n := root.Children[0]; n.Shape != List || n.Element().Path() != want {
			t.Errorf("got shape %d and the element %s, want %s", n.Shape, n.Element().Path(), want)
		}
	}
}
