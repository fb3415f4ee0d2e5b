package infer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/tuple"
)

// try reads the sample as the spout will, and notes what that refuses.
func (l *Layout) try(s *sample) error {
	var found tally
	if err := s.read(l.YAML(""), &found); err != nil {
		return err
	}
	l.noteMisfits(found)
	return nil
}

func (l *Layout) noteMisfits(found tally) {
	l.misfits += found.bad
	if found.bad > 0 {
		l.notef("%d of %d records cannot be read, and will stop a run unless on_error is set; the first is %v", found.bad, found.bad+found.good, found.first)
	}
}

// records returns the only field of each good record, a line each, as a spout with these keys reads them.
// If all are bad, the error tells of the first.
func (s *sample) records(keys string) ([]byte, error) {
	var found recordTexts
	err := s.read(keys, &found)
	if err == nil && found.text == nil && found.first != nil {
		err = found.first
	}
	return found.text, err
}

func (s *sample) read(keys string, out plugins.Collector) error {
	input, err := newInput(s.path, keys)
	if err != nil {
		return err
	}
	return decodeAll(input.NewReader(bytes.NewReader(s.text), format.Cursor{}, format.Origin{Name: s.path, Stored: true}), !s.partial, math.MaxInt, out)
}

func newInput(path, keys string) (*format.Input, error) {
	doc := config.Parse(path, []byte(keys), config.Options{})
	input := format.NewInput(doc.Root().As(config.Object(slices.Concat(format.InputOptions, format.EnvelopeOptions)...)), "", nil)
	if diagnostics := doc.Diagnostics(); len(diagnostics) > 0 {
		return nil, fmt.Errorf("its fields cannot be declared: %s", diagnostics[0].Message)
	}
	return input, nil
}

// decodeAll stops at the end of the input, or after about mostBytes. It closes the reader.
func decodeAll(reader *format.Reader, isWhole bool, mostBytes int, out plugins.Collector) error {
	defer reader.Close()
	for mostBytes > 0 {
		piece, err := reader.Next(plugins.Limit{}, isWhole)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		mostBytes, err = mostBytes-piece.Size(), piece.Decode(out)
		if piece.Release(); err != nil {
			return err
		}
	}
	return nil
}

type recordTexts struct {
	tally
	text []byte
}

func (r *recordTexts) Emit(chunk *tuple.Chunk) error {
	for row := range chunk.Len {
		r.text = append(append(r.text, chunk.Columns[0].Text(row)...), '\n')
	}
	return nil
}

type tally struct {
	good, bad int
	first     *plugins.BadRecord
}

func (t *tally) Emit(chunk *tuple.Chunk) error {
	t.good += chunk.Len
	return nil
}

func (t *tally) Reject(bad *plugins.BadRecord) error {
	t.bad, t.first = t.bad+1, cmp.Or(t.first, bad)
	return nil
}
