package infer

import (
	"errors"
	"fmt"

	"tridentctl/plugins/format/avro"
	"tridentctl/plugins/tuple"
)

// typedLayout is the layout of a file that says what its columns are. Their names are paths.
func typedLayout(format string, columns tuple.Schema) (*Layout, error) {
	l := &Layout{Options: []Option{{"format", format}}}
	for _, c := range columns {
		f := Field{From: c.Name, Type: c.Type.String(), Amount: c.Type.IsNumber() && !isCode(c.Name) && !namesATime(c.Name)}
		if c.Type.IsDecimal() {
			f.Type, f.Scale = "decimal", c.Type.Scale()
		}
		l.Fields = append(l.Fields, f)
	}
	if err := l.checkFieldCount(); err != nil {
		return nil, err
	}
	nameFields(l.Fields, true)
	// The schema does not tell a label from an id, so the heading must.
	for i := range l.Fields {
		l.Fields[i].Label = l.Fields[i].Type == "string" && !isCode(l.Fields[i].From)
	}
	return l, nil
}

func (l *Layout) checkFieldCount() error {
	switch {
	case len(l.Fields) == 0:
		return errors.New("it has no column or member that can be read")
	case len(l.Fields) > maxFields:
		return fmt.Errorf("it has more fields than the limit of %d", maxFields)
	default:
		return nil
	}
}

func avroLayout(path string, start []byte) (*Layout, error) {
	columns, err := avro.Columns(start)
	if err != nil {
		return nil, err
	}
	l, err := typedLayout(avro.Type.Name, columns)
	if err != nil {
		return nil, err
	}
	return l, l.try(&sample{path: path, text: start, partial: len(start) > sampleBytes})
}
