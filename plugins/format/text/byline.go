package text

import (
	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/tuple"
)

// LineParser parses one line that is not blank, and calls found for each named value
// in it. An error makes the line a bad record. It is called from many goroutines at once.
type LineParser func(line []byte, found func(name, value []byte)) error

// ByLine returns a format whose records are lines of named values. A field takes the
// last value of its name, and is nil if the line has none.
func ByLine(parse LineParser) Configure {
	return func(def config.Value, env plugins.FormatEnv) *Format {
		fields := field.Require(def, env)
		if fields == nil {
			return nil
		}
		named := map[string][]int{}
		for i, f := range fields {
			if f.InRecord() {
				named[f.From] = append(named[f.From], i)
			}
		}
		return &Format{Fields: fields, NewSplitter: func() Splitter {
			return &lineSplitter{parse: parse, named: named, isFound: make([]bool, len(fields))}
		}}
	}
}

type lineSplitter struct {
	parse   LineParser
	named   map[string][]int // the columns that read each name
	isFound []bool           // for each column, in the current line
}

func (s *lineSplitter) Start(d *Decoder) { d.FindLines() }

func (s *lineSplitter) Split(d *Decoder, ends []uint32) {
	found := func(name, value []byte) {
		for _, i := range s.named[string(name)] {
			// The parser may have unescaped the value into memory of its own, so it is copied.
			d.Columns[i].Cells[len(d.Records)] = d.Rewrite(func(dst, text []byte) []byte { return append(dst, text...) }, value)
			s.isFound[i] = true
		}
	}
	for _, end := range ends {
		record := d.NextRecord(end)
		if IsBlank(d.Raw(record)) || !d.IsUTF8 && !d.CheckUTF8(record) {
			continue
		}
		clear(s.isFound)
		if err := s.parse(d.Raw(record), found); err != nil {
			d.Refuse(record, err)
			continue
		}
		for i := range d.Columns {
			if c := &d.Columns[i]; c.InRecord() && !s.isFound[i] {
				c.Cells[len(d.Records)] = tuple.Span{}
				c.Vector.SetNil(len(d.Records))
			}
		}
		d.Records = append(d.Records, record)
	}
}
