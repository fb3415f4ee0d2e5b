package avro

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	library "github.com/twmb/avro"

	"tridentctl/plugins/format/debezium"
	"tridentctl/plugins/format/internal/record"
)

// encoding is how a type's values are laid out.
type encoding uint8

const (
	nullEncoding encoding = iota
	booleanEncoding
	longEncoding // int too
	floatEncoding
	doubleEncoding
	bytesEncoding // string too
	fixedEncoding
	enumEncoding
	uuidEncoding       // a fixed of 16 bytes
	bigDecimalEncoding // bytes that hold a number and its scale
	// variableDecimalEncoding is Debezium's record of a scale and a number.
	variableDecimalEncoding

	// Those from here on hold other values.
	unionEncoding
	recordEncoding
	arrayEncoding
	mapEncoding
)

// node is a type of a schema. Those of a recursive schema form a cycle.
type node struct {
	encoding encoding
	kind     record.Kind // of the value, unless it holds others
	unit     time.Duration
	scale    int
	size     int      // of a fixed
	symbols  [][]byte // of an enum
	// children has a union's branches, a record's fields, or the one type of an array's or a map's values.
	children []*node
	fields   []library.SchemaField // of a record
}

var primitives = map[string]node{
	"null": {}, "boolean": {encoding: booleanEncoding, kind: record.Bool},
	"int": {encoding: longEncoding, kind: record.Int}, "long": {encoding: longEncoding, kind: record.Int},
	"float": {encoding: floatEncoding, kind: record.Float32}, "double": {encoding: doubleEncoding, kind: record.Float64},
	"bytes": {encoding: bytesEncoding, kind: record.Bytes}, "string": {encoding: bytesEncoding, kind: record.Text},
}

// parseSchema takes a schema, after the schemas that it refers to.
func parseSchema(texts ...string) (*node, error) {
	var cache library.SchemaCache
	var schema *library.Schema
	for _, text := range texts {
		var parsed any
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&parsed); err != nil {
			return nil, fmt.Errorf("it is not JSON: %w", err)
		}
		dropDefaults(parsed)
		plain, err := json.Marshal(parsed)
		if err != nil {
			return nil, err
		}
		if schema, err = cache.Parse(string(plain), library.WithLaxNames(nil)); err != nil {
			return nil, err
		}
	}
	return namedTypes{}.convert(schema.Root(), "")
}

// dropDefaults removes what only a reader's schema needs. Many writers' schemas have
// defaults of the wrong type, for which the library would refuse them.
func dropDefaults(schema any) {
	switch part := schema.(type) {
	case map[string]any:
		delete(part, "default")
		for _, member := range part {
			dropDefaults(member)
		}
	case []any:
		for _, element := range part {
			dropDefaults(element)
		}
	}
}

// namedTypes has the types that have been defined so far, by full name.
type namedTypes map[string]*node

func (named namedTypes) convert(s *library.SchemaNode, namespace string) (*node, error) {
	if primitive, isPrimitive := primitives[s.Type]; isPrimitive {
		primitive.annotate(s)
		return &primitive, nil
	}
	n := &node{}
	var children []library.SchemaNode
	switch s.Type {
	case "union":
		n.encoding, children = unionEncoding, s.Branches
	case "array":
		n.encoding, children = arrayEncoding, []library.SchemaNode{*s.Items}
	case "map":
		n.encoding, children = mapEncoding, []library.SchemaNode{*s.Values}
	case "fixed":
		n.encoding, n.kind, n.size = fixedEncoding, record.Bytes, s.Size
		named.define(s, n)
	case "enum":
		n.encoding, n.kind = enumEncoding, record.Text
		for _, symbol := range s.Symbols {
			n.symbols = append(n.symbols, []byte(symbol))
		}
		named.define(s, n)
	case "record", "error":
		n.encoding, n.fields = recordEncoding, s.Fields
		for _, f := range s.Fields {
			children = append(children, f.Type)
		}
		namespace = named.define(s, n)
	default:
		if found := cmp.Or(named[namespace+"."+s.Type], named[s.Type], named["."+s.Type]); found != nil {
			return found, nil
		}
		return nil, fmt.Errorf("it refers to the unknown type %q", s.Type)
	}
	for i := range children {
		child, err := named.convert(&children[i], namespace)
		if err != nil {
			return nil, err
		}
		n.children = append(n.children, child)
	}
	n.annotate(s)
	return n, nil
}

// define returns the type's namespace.
func (named namedTypes) define(s *library.SchemaNode, n *node) string {
	name := s.Name
	if !strings.Contains(name, ".") {
		name = s.Namespace + "." + name
	}
	named[name] = n
	return name[:strings.LastIndexByte(name, '.')]
}

var timeTypes = map[string]record.Value{
	"date":                   {Kind: record.Date},
	"time-millis":            {Kind: record.TimeOfDay, Unit: time.Millisecond},
	"time-micros":            {Kind: record.TimeOfDay, Unit: time.Microsecond},
	"timestamp-millis":       {Kind: record.Instant, Unit: time.Millisecond},
	"timestamp-micros":       {Kind: record.Instant, Unit: time.Microsecond},
	"timestamp-nanos":        {Kind: record.Instant, Unit: time.Nanosecond},
	"local-timestamp-millis": {Kind: record.LocalTime, Unit: time.Millisecond},
	"local-timestamp-micros": {Kind: record.LocalTime, Unit: time.Microsecond},
	"local-timestamp-nanos":  {Kind: record.LocalTime, Unit: time.Nanosecond},
}

// annotate applies a type's logical type, or the one that Kafka Connect gave it. As the
// specification asks, one that is unknown or does not fit the type is ignored.
func (n *node) annotate(s *library.SchemaNode) {
	name, _ := s.Props["connect.name"].(string)
	connect := debezium.Encoding{Name: name}
	count, isCount := connect.Count()
	logical, isTime := timeTypes[s.LogicalType]
	switch isLong := n.encoding == longEncoding; {
	case isLong && isCount && count.IsTimeOfDay():
		n.kind, n.unit = record.TimeOfDay, count.Unit()
	case isLong && isCount && count.Unit() > time.Second:
		n.kind = record.Date
	case isLong && isCount:
		n.kind, n.unit = record.LocalTime, count.Unit()
	case isLong && isTime:
		n.kind, n.unit = logical.Kind, logical.Unit
	case n.kind == record.Bytes && s.LogicalType == "decimal":
		n.kind, n.scale = record.Decimal, s.Scale
	case s.Type == "bytes" && s.LogicalType == "big-decimal":
		n.encoding, n.kind = bigDecimalEncoding, record.Decimal
	case s.Type == "fixed" && s.LogicalType == "uuid" && n.size == 16:
		n.encoding, n.kind = uuidEncoding, record.Text
	case s.Type == "string" && (connect.IsJSON() || s.Props["sqlType"] == "JSON"):
		n.kind = record.JSON
	case s.Type == "record" && strings.HasSuffix(s.Name, "VariableScaleDecimal") && len(s.Fields) == 2 &&
		n.children[0].encoding == longEncoding && n.children[1].encoding == bytesEncoding:
		n.encoding, n.kind = variableDecimalEncoding, record.Decimal
	}
}
