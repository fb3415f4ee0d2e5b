package schemaregistry

import (
	"fmt"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// Binding is how tuples with certain fields are written as messages.
type Binding struct {
	// Encode appends one tuple to dst, or says why the format cannot hold it. It is called
	// from many goroutines at once.
	Encode func(dst []byte, tuples *tuple.Chunk, row int) ([]byte, error)
	// Schema is set if messages start with a frame. Encoding cannot wait for the network,
	// so the sink registers the schema when it delivers them, and calls SetID on each.
	Schema *Schema
}

// Encoder is a plugins.MessageEncoder whose messages follow a schema.
type Encoder struct {
	Format string
	Client *Client // nil if messages have no frame
	Bind   func(tuple.Schema) (Binding, error)

	bound tuple.Schema
}

// BindMessages refuses, since its caller would neither register a schema nor reject a tuple.
func (e *Encoder) BindMessages(tuple.Schema) (plugins.RowEncoder, error) {
	return nil, fmt.Errorf("this type of sink cannot write format %s", e.Format)
}

// BindSchema is called in its place.
func (e *Encoder) BindSchema(fields tuple.Schema) (Binding, error) {
	if e.bound != nil && !slices.Equal(e.bound, fields) {
		return Binding{}, fmt.Errorf("format %s needs the same fields, of the same types and in the same order, from every stream", e.Format)
	}
	e.bound = fields
	return e.Bind(fields)
}
