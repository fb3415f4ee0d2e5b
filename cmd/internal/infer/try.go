package infer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/tuple"
)

// try reads the sample as the spout will, and notes what that refuses.
func (l *Layout) try(path string, s *sample) error {
	doc := config.Parse(path, []byte(l.YAML("")), config.Options{})
	input := format.NewInput(doc.Root().As(config.Object(format.InputOptions...)), "", nil)
	if diagnostics := doc.Diagnostics(); len(diagnostics) > 0 {
		return fmt.Errorf("its fields cannot be declared: %s", diagnostics[0].Message)
	}
	reader := input.NewReader(bytes.NewReader(s.text), format.Cursor{}, format.Origin{Name: path, Stored: true})
	defer reader.Close()
	var found tally
	for {
		piece, err := reader.Next(plugins.Limit{}, !s.partial)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		err = piece.Decode(&found)
		if piece.Release(); err != nil {
			return err
		}
	}
	l.refused = found.bad
	if found.bad > 0 {
		l.notef("%d of %d records cannot be read, and will stop a run unless on_error is set; the first is %v", found.bad, found.bad+found.good, found.first)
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
