// Package folder is the folder sink: it writes immutable parts, exactly once.
//
// A part takes rows of many deliveries, and each delivery must be durable on its own. So a
// delivery is first written to the destination as a segment (segment.go). Where parts are cut
// follows from the segments alone (parts.go), and a part is named after its first rows. A run
// that finds segments therefore arrives at the same parts as the run that was killed, and
// writes those that are missing (open.go). Once all parts are finished, a marker says so, and
// the segments are removed (writer.go). The rows of an open part wait in a scratch file, or if
// they are many, go straight into its draft (stream.go).
//
// The rows of a large delivery are staged in a file before they are committed, so that the store
// need not log them. The log and the segment then hold only that file's name (stage.go).
package folder

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/tuple"
)

// Options are the keys that only a folder sink takes.
var Options = []config.Field{
	{Name: "partition_by", Shape: config.ListOf(config.String), Doc: "A folder: the fields that name its subfolders, as in day=2026-01-01/."},
	{Name: "roll", Doc: "A folder: when a part is finished. The end of a run finishes them all.", Shape: config.Object(
		config.Field{Name: "bytes", Shape: config.Size, Default: "128MiB", Doc: "The size of a part's rows, before compression."},
		config.Field{Name: "every", Shape: config.Duration, Default: "5m", Doc: "The longest that a row waits for its part."},
	)},
	{Name: "compression", Shape: config.Enum("zstd", "snappy", "gzip", "none"),
		Doc: "A folder: how parts are compressed. The default is zstd for Parquet, and none for text."},
}

// largeBytes is the size from which a delivery is staged, and a part is written while its rows still come.
const largeBytes = 1 << 20

// Sink is a configured folder sink.
type Sink struct {
	path        string // as in the topology
	locate      Locator
	output      *format.Output
	partitionBy []string
	rollBytes   int64
	rollEvery   time.Duration
	compression string
	largeBytes  int64 // tests lower it

	// layout is a hash of all that the meaning of encoded rows depends on. Bind sets it.
	layout uint32
}

// Configure returns the sink of a definition whose path names a folder.
func Configure(def config.Value, path string, locate Locator) *Sink {
	roll, compression := def.Get("roll"), def.Get("compression")
	s := &Sink{
		path: path, locate: locate, output: format.NewFileOutput(def, path), compression: compression.Text(), largeBytes: largeBytes,
		rollBytes: int64(roll.Get("bytes").Size()), rollEvery: roll.Get("every").Duration(),
	}
	for _, item := range def.Get("partition_by").Items() {
		if slices.Contains(s.partitionBy, item.Text()) {
			item.Errorf("field %q is in partition_by twice", item.Text())
		} else if item.IsValid() {
			s.partitionBy = append(s.partitionBy, item.Text())
		}
	}
	if v := roll.Get("bytes"); v.IsGiven() && s.rollBytes <= 0 {
		v.Errorf("roll.bytes must be more than 0")
	}
	if v := roll.Get("every"); v.IsGiven() && s.rollEvery <= 0 {
		v.Errorf("roll.every must be more than 0")
	}
	if s.compression == "snappy" && s.output.IsStream() {
		compression.Errorf("few programs read %s that is compressed with snappy; use zstd or gzip", s.output.Name())
	}
	return s
}

// Path tells the closing summary where the results are.
func (s *Sink) Path() string { return s.locate(s.path).String() }

// Output returns the format of the parts.
func (s *Sink) Output() *format.Output { return s.output }

// Bind implements plugins.Sink. The fields of partition_by are in the names of folders, and not in the parts.
func (s *Sink) Bind(schema tuple.Schema) (plugins.Encoder, error) {
	e := &encoder{schema: schema}
	for _, name := range s.partitionBy {
		i := schema.Index(name)
		switch {
		case i < 0:
			return nil, fmt.Errorf("partition_by names the unknown field %q%s", name, config.Suggest(name, schema.Names()))
		case schema[i].Type.IsList() || schema[i].Type == tuple.JSON:
			return nil, fmt.Errorf("field %q has type %s, which cannot name a folder", name, schema[i].Type)
		}
		e.keys = append(e.keys, i)
	}
	for i := range schema {
		if !slices.Contains(e.keys, i) {
			e.values = append(e.values, i)
		}
	}
	if len(e.keys) > 0 && len(e.values) == 0 {
		return nil, errors.New("partition_by takes every field, and so leaves none for the parts")
	}
	var err error
	if e.encodeValues, err = s.output.Bind(schema.Pick(e.values)); err != nil {
		return nil, err
	}
	description := fmt.Sprintf("%s %q %q", s.extension(), s.partitionBy, s.output.Header())
	if !s.output.IsStream() {
		for _, f := range schema.Pick(e.values) {
			description += fmt.Sprintf(" %q %d", f.Name, f.Type)
		}
	}
	s.layout = uint32(xxh3.HashString(description))
	e.layout = s.layout
	return e.encode, nil
}
