package remote

import (
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// Answer builds a lookup's answer from text.
type Answer struct {
	plugins.Answer
	state *State
	row   *tuple.Chunk
}

// NewAnswer returns an answer with no rows.
func (s *State) NewAnswer() *Answer {
	values := s.Schema().Pick(s.Values)
	return &Answer{plugins.Answer{Values: tuple.NewChunk(values), Bad: map[uint32]error{}}, s, tuple.NewChunk(values)}
}

// Add gives a key a row, from the text of each value or nil. It returns why the
// text cannot be read, if so.
func (a *Answer) Add(key uint32, cells [][]byte) error {
	a.row.Reset()
	for i, column := range a.row.Columns {
		if cells[i] == nil {
			column.AppendNil()
		} else if err := a.state.Parse(a.state.Values[i], cells[i], column); err != nil {
			return err
		}
	}
	a.Values.AppendRows(a.row, tuple.Sequence(1))
	a.Keys = append(a.Keys, key)
	return nil
}
