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
		return NamedValues(fields, parse)
	}
}

// NamedValues is ByLine for a format that reads its `fields` itself.
func NamedValues(fields field.List, parse LineParser) *Format {
	return &Format{Fields: fields, NewSplitter: func() Splitter {
		s := &lineSplitter{parse: parse, named: map[string][]int{}, isFound: make([]bool, len(fields))}
		for i, f := range fields {
			if f.InRecord() {
				s.named[f.From] = append(s.named[f.From], i)
			}
		}
		return s
	}}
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
			d.Columns[i].Cells[len(d.Records)] = d.cellOf(value)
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
				c.SetNil(len(d.Records))
			}
		}
		d.Records = append(d.Records, record)
	}
}

// cellOf returns the cell for a value. One that is not a part of Text, as after unescaping, is copied.
func (d *Decoder) cellOf(value []byte) tuple.Span {
	if at := cap(d.Text) - cap(value); len(value) > 0 && at >= 0 && at < len(d.Text) && &d.Text[at] == &value[0] {
		return tuple.Span{Start: uint32(at), End: uint32(at + len(value))}
	}
	return d.Rewrite(func(dst, text []byte) []byte { return append(dst, text...) }, value)
}
