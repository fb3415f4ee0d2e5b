package parquet

import (
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/format"

	"tridentctl/plugins/decimal"
	"tridentctl/plugins/format/field"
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

// StoredColumns returns the columns at the top of a file, by name.
func StoredColumns(file *io.SectionReader) (map[string]field.Stored, error) {
	f, err := footer.Read(file)
	if err != nil {
		return nil, err
	}
	columns := map[string]field.Stored{}
	for _, n := range f.Root.Children {
		stored := field.Stored{Type: fieldType(n), Unit: n.Unit, IsLocal: n.Kind == record.LocalTime || n.Kind == record.Date}
		if n.Physical != format.FixedLenByteArray {
			stored.Bits = 8 * n.Width
		}
		isPlain := n.Kind.IsPlain() && (n.Physical != format.FixedLenByteArray || stored.Type.IsDecimal())
		if n.Shape != footer.Leaf || n.IsRepeated || !isPlain || n.Scale > decimal.MaxDigits {
			stored = field.Stored{}
		}
		columns[n.Name] = stored
	}
	return columns, nil
}
