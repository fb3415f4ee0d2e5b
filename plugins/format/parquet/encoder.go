package parquet

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/parquet/internal/write"
	"tridentctl/plugins/tuple"
)

var timeUnitOption = config.Field{Name: "time_unit", Shape: config.Enum("ns", "us", "ms"), Default: "ns",
	Doc: "The unit that times are written in, and rounded down to."}

var timeUnits = map[string]time.Duration{"ns": time.Nanosecond, "us": time.Microsecond, "ms": time.Millisecond}

type encoder struct {
	schema   tuple.Schema
	timeUnit time.Duration
}

func configureEncoder(def config.Value, _ plugins.FormatEnv) plugins.FileEncoder {
	return &encoder{timeUnit: timeUnits[def.Get(timeUnitOption.Name).Text()]}
}

func (e *encoder) Bind(schema tuple.Schema) (plugins.Encoder, error) {
	switch {
	case len(schema) == 0:
		return nil, errors.New("format parquet needs at least one field")
	case e.schema != nil && !slices.Equal(e.schema, schema):
		return nil, errors.New("format parquet needs the same fields, of the same types and in the same order, from every stream")
	}
	for _, f := range schema {
		if write.ListDepth(f.Type) > write.MostListDepth {
			return nil, fmt.Errorf("field %q has lists that nest deeper than the limit of %d for format parquet", f.Name, write.MostListDepth)
		}
	}
	e.schema = schema
	return func(dst []byte, tuples *tuple.Chunk, _ func(int, error) error) ([]byte, error) {
		return write.AppendBlock(dst, tuples), nil
	}, nil
}

func (e *encoder) WriteFile(w io.Writer, parts iter.Seq[[]byte], options plugins.FileOptions) error {
	return write.File(w, e.schema, e.timeUnit, parts, options)
}
