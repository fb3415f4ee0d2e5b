package parquet

import (
	"io"
	"slices"
	"strings"

	"tridentctl/plugins/decimal"
	"tridentctl/plugins/format/internal/record"
	"tridentctl/plugins/format/parquet/internal/footer"
	"tridentctl/plugins/tuple"
)

// Magic starts every file.
const Magic = footer.Magic

// Columns returns the paths and types with which to read a file.
func Columns(file *io.SectionReader) (tuple.Schema, error) {
	f, err := footer.Read(file)
	if err != nil {
		return nil, err
	}
	return appendColumns(nil, f.Root, 1), nil
}

func appendColumns(columns tuple.Schema, group *footer.Node, depth int) tuple.Schema {
	hasOddName := func(n *footer.Node) bool { return strings.ContainsAny(n.Name, ".[]$") }
	for _, n := range group.Children {
		canSpread := n.Shape == footer.Struct && !n.IsRepeated && len(n.Children) <= record.SpreadFields && depth < record.SpreadDepth
		if canSpread && !hasOddName(n) && !slices.ContainsFunc(n.Children, hasOddName) {
			columns = appendColumns(columns, n, depth+1)
		} else {
			columns = append(columns, tuple.Field{Name: n.Path(), Type: fieldType(n)})
		}
	}
	return columns
}

// fieldType returns the type that keeps every value.
func fieldType(n *footer.Node) tuple.Type {
	switch {
	case n.IsRepeated || n.Shape == footer.List:
		return tuple.List
	case n.Kind == record.Decimal && n.Scale <= decimal.MaxDigits:
		return tuple.DecimalOf(n.Scale)
	case n.Kind == record.Uint && n.Width == 8:
		return tuple.DecimalOf(0)
	default:
		return n.Kind.FieldType()
	}
}
