package format

import (
	"tridentctl/plugins/config"
)

// configureLines lets `fields` rename the line, type it, and add meta fields.
func (in *Input) configureLines(def config.Value) bool {
	for _, f := range in.fields.list {
		if f.inRecord() && f.from != "line" {
			def.Get("fields").Errorf("format lines has one field, `line`, and no %q; to split lines, set `format` to csv, jsonl or regex", f.from)
			return false
		}
	}
	return true
}

type lineSplitter struct{}

func (lineSplitter) start(d *decoder) { d.findLines() }

func (lineSplitter) split(d *decoder, ends []uint32) {
	for _, end := range ends {
		if record := d.nextRecord(end); d.isUTF8 || d.checkUTF8(record) {
			d.records = append(d.records, record)
		}
	}
	for i := range d.columns {
		if c := &d.columns[i]; c.isUsed() {
			for row, record := range d.records {
				c.cells[row] = d.content(record)
			}
		}
	}
}
