package parquet

import (
	"fmt"

	"github.com/parquet-go/parquet-go/format"

	"tridentctl/plugins/config"
	"tridentctl/plugins/format/internal/jsontext"
	"tridentctl/plugins/format/parquet/internal/footer"
	"tridentctl/plugins/tuple"
)

// source is where one file has a field's values.
type source struct {
	*wantedField
	place int // in the schema

	node  *footer.Node
	steps []string // the rest of `from`, inside the list or map that node is
	// constant has the one value of a field that has no node, unless that is a row's number.
	constant *tuple.Vector
}

// isFlat reports whether the node has one value for each row.
func (s *source) isFlat() bool { return s.node.Shape == footer.Leaf && !s.node.IsRepeated }

func (x *index) findSource(place int, fileName string) (*source, error) {
	s := &source{wantedField: x.fields[place], place: place}
	if !s.InRecord() {
		if s.Meta == "path" {
			s.constant = tuple.NewVector(s.Type)
			s.constant.AppendText([]byte(fileName))
		}
		return s, nil
	}
	if s.node = x.footer.Root.Child(s.From); s.node == nil { // a column's own name may hold dots
		s.node, s.steps = descend(x.footer.Root, jsontext.SplitPath(s.From))
	}
	switch {
	case len(s.steps) > 0 && !s.node.IsRepeated && (s.node.Shape == footer.Struct || s.node.Shape == footer.Leaf):
		return s, s.fillMissing(fileName, x.allowsMissing)
	case len(s.node.Leaves) == 0:
		return nil, fmt.Errorf("field %q: the file has no columns", s.Name)
	case s.node.Physical == format.Int96 && s.Type.IsNumber():
		return nil, fmt.Errorf("field %q has type %s, but column %q is a timestamp with no unit; read it as a time", s.Name, s.Type, s.node.Path())
	case len(s.steps) == 0 && !s.isFlat() && s.Type != tuple.JSON && s.Type != tuple.List:
		return nil, fmt.Errorf("field %q has type %s, but column %q is a struct, a list or a map; "+
			"read it as json or list, or name a member in `from`", s.Name, s.Type, s.node.Path())
	}
	return s, nil
}

// descend follows steps through structs, and returns those that are left.
func descend(n *footer.Node, steps []string) (*footer.Node, []string) {
	for len(steps) > 0 && n.Shape == footer.Struct && !n.IsRepeated && n.Child(steps[0]) != nil {
		n, steps = n.Child(steps[0]), steps[1:]
	}
	return n, steps
}

// fillMissing gives a field whose column is not in the file its value.
func (s *source) fillMissing(fileName string, allowsMissing bool) (err error) {
	parent := s.node
	if s.node = nil; allowsMissing || s.HasFolder(fileName) {
		s.constant, err = s.FolderValue(fileName)
		return err
	}
	var names []string
	for _, child := range parent.Children {
		names = append(names, child.Path())
	}
	return fmt.Errorf("field %q: there is no column %q%s; if only some files have it, set `missing_columns: nil`",
		s.Name, s.From, config.Suggest(s.From, names))
}
