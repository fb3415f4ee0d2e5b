package avro

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tridentctl/plugins/decimal"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/internal/record"
	"tridentctl/plugins/tuple"
)

// Columns returns the paths and types with which to read the file that starts with head.
func Columns(head []byte) (tuple.Schema, error) {
	h, size, err := readHeader(head)
	if size == 0 {
		return nil, cmp.Or(err, errCutShort)
	}
	root, err := parseSchema(string(h.schema))
	if err != nil {
		return nil, schemaError(err)
	}
	if root = root.withoutNull(); root.encoding != recordEncoding {
		return tuple.Schema{{Name: "$", Type: root.fieldType()}}, nil
	}
	return root.appendColumns(nil, "", 1), nil
}

func (n *node) appendColumns(columns tuple.Schema, prefix string, depth int) tuple.Schema {
	for i, f := range n.fields {
		child := n.children[i].withoutNull()
		canSpread := child.encoding == recordEncoding && len(child.fields) > 0 && len(child.fields) <= record.SpreadFields && depth < record.SpreadDepth
		if canSpread && !strings.ContainsAny(f.Name, ".[]") {
			columns = child.appendColumns(columns, prefix+f.Name+".", depth+1)
		} else {
			columns = append(columns, tuple.Field{Name: prefix + f.Name, Type: child.fieldType()})
		}
	}
	return columns
}

// withoutNull returns the other branch of a union of null and one type, or else n.
func (n *node) withoutNull() *node {
	others := slices.DeleteFunc(slices.Clone(n.children), func(branch *node) bool { return branch.encoding == nullEncoding })
	if n.encoding == unionEncoding && len(others) == 1 {
		return others[0]
	}
	return n
}

// fieldType returns the type that keeps every value.
func (n *node) fieldType() tuple.Type {
	switch {
	case n.encoding == arrayEncoding:
		return tuple.List
	case n.kind == record.Decimal && (n.encoding == bytesEncoding || n.encoding == fixedEncoding) && n.scale <= decimal.MaxDigits:
		return tuple.DecimalOf(n.scale)
	default:
		return n.kind.FieldType()
	}
}

// FileSchema returns the schema of the file that starts with head.
func FileSchema(head []byte) (string, error) {
	h, size, err := readHeader(head)
	if size == 0 {
		return "", cmp.Or(err, errCutShort)
	}
	return string(h.schema), nil
}

// StoredColumns returns the fields at the top of a schema, by name. An alias counts as a field that is not plain.
func StoredColumns(schema string) (map[string]field.Stored, error) {
	root, err := parseSchema(schema)
	if err != nil {
		return nil, schemaError(err)
	}
	columns := map[string]field.Stored{}
	for i, f := range root.fields {
		for _, alias := range f.Aliases {
			if _, isField := columns[alias]; !isField {
				columns[alias] = field.Stored{}
			}
		}
		n := root.children[i].withoutNull()
		stored := field.Stored{Type: n.fieldType(), Unit: n.unit, IsLocal: n.kind == record.LocalTime || n.kind == record.Date}
		if n.kind == record.Date {
			stored.Unit = 24 * time.Hour
		}
		stored.Bits = map[encoding]int{longEncoding: 64, floatEncoding: 32, doubleEncoding: 64}[n.encoding]
		if n.encoding > bytesEncoding || !n.kind.IsPlain() || n.scale > decimal.MaxDigits {
			stored = field.Stored{}
		}
		columns[f.Name] = stored
	}
	return columns, nil
}
