package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tridentctl/executor/internal/extsort"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// These are wrapped by the errors of Select and Get.
var (
	ErrUnknownState = errors.New("there is no state")
	ErrUnknownField = errors.New("no field")
	ErrBadKey       = errors.New("bad key")
	ErrNoRow        = errors.New("no row")
)

// NoLimit is the Selection.Limit that keeps every row.
const NoLimit = extsort.NoLimit

// Selection says which rows of a state are wanted, and in what order.
type Selection struct {
	// SortBy is a field, or empty for the key. Rows that tie in it are in order of key.
	SortBy     string
	Descending bool
	Limit      int
}

// SelectedRows are rows of a state as of one commit. They are to be closed.
type SelectedRows struct {
	Schema tuple.Schema // the key's fields, then the values'
	Total  int          // the state's rows, whatever the limit
	sorter *extsort.Sorter
}

// Each lends visit the rows in order, a chunk at a time. It may be called again.
func (r *SelectedRows) Each(ctx context.Context, visit func(*tuple.Chunk) error) error {
	return r.sorter.Each(ctx, visit)
}

// Close frees the rows' memory and their temporary file.
func (r *SelectedRows) Close() { r.sorter.Close() }

func (v *View) state(name string) (*topology.State, error) {
	i := slices.IndexFunc(v.plan.States, func(s *topology.State) bool { return s.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("%w %q", ErrUnknownState, name)
	}
	return v.plan.States[i], nil
}

// Select takes one pass over a state. The selected rows go to a temporary file if they do not
// fit the memory budget.
func (v *View) Select(ctx context.Context, name string, selection Selection) (*SelectedRows, error) {
	s, err := v.state(name)
	if err != nil {
		return nil, err
	}
	schema, order := slices.Concat(s.Key, s.Values), extsort.ByKey(len(s.Key))
	switch column := schema.Index(selection.SortBy); {
	case column >= 0:
		order.Columns = slices.Insert(order.Columns, 0, extsort.Column{Index: column, Descending: selection.Descending})
	case selection.SortBy != "":
		return nil, fmt.Errorf("state %q has %w %q", name, ErrUnknownField, selection.SortBy)
	case selection.Descending:
		order = order.Reversed()
	}
	sorter, err := v.catalog.SortState(ctx, s, order, selection.Limit)
	if err != nil {
		return nil, err
	}
	return &SelectedRows{schema, sorter.Added(), sorter}, nil
}

// Rows returns a copy of all of a state's rows, sorted by key: the key's fields, then the
// values'. Unlike Select, it does not keep to the memory budget.
func (v *View) Rows(name string) (schema tuple.Schema, rows *tuple.Chunk, err error) {
	ctx := context.Background()
	err = v.readEvenIfClosed(ctx, func(v *View) (err error) {
		schema, rows, err = v.allRows(ctx, name)
		return err
	})
	return schema, rows, err
}

func (v *View) allRows(ctx context.Context, name string) (tuple.Schema, *tuple.Chunk, error) {
	selected, err := v.Select(ctx, name, Selection{Limit: NoLimit})
	if err != nil {
		return nil, nil, err
	}
	defer selected.Close()
	rows := tuple.NewChunk(selected.Schema)
	err = selected.Each(ctx, func(chunk *tuple.Chunk) error {
		rows.AppendRows(chunk, tuple.Sequence(chunk.Len))
		return nil
	})
	return selected.Schema, rows, err
}

// Get returns the row of one key, or its rows in a read-only state. The key has a text for each
// of its fields, as Vector.FormatPlain writes them. An empty text is nil, unless the state has a
// row with empty strings in place of those nils.
func (v *View) Get(ctx context.Context, name string, texts []string) (tuple.Schema, *tuple.Chunk, error) {
	s, err := v.state(name)
	if err != nil {
		return nil, nil, err
	}
	key, err := parseKey(s, texts)
	if err != nil {
		return nil, nil, err
	}
	for _, candidate := range withNilsForEmptyTexts(s.Key, key) {
		rows, err := v.catalog.Get(ctx, s, candidate)
		if err != nil || rows.Len > 0 {
			return slices.Concat(s.Key, s.Values), rows, err
		}
	}
	return nil, nil, fmt.Errorf("state %q has %w with the key %s", name, ErrNoRow, key.FormatObject(nil, s.Key, 0))
}

func parseKey(s *topology.State, texts []string) (*tuple.Chunk, error) {
	if len(texts) != len(s.Key) {
		wanted := "has no key, so give no value"
		if len(s.Key) > 0 {
			wanted = "takes one value for each field of its key: " + strings.Join(s.Key.Names(), ", ")
		}
		return nil, fmt.Errorf("%w: state %q %s", ErrBadKey, s.Name, wanted)
	}
	key := tuple.NewChunk(s.Key)
	key.AppendNilRow()
	for i, text := range texts {
		if text == "" && s.Key[i].Type != tuple.String {
			continue
		}
		if err := key.Columns[i].ParsePlain(0, []byte(text)); err != nil {
			return nil, fmt.Errorf("%w: field %q: %q cannot be read, since %w", ErrBadKey, s.Key[i].Name, text, err)
		}
	}
	return key, nil
}

// withNilsForEmptyTexts returns a key, and then each key that has nil in place of some of its
// empty strings.
func withNilsForEmptyTexts(schema tuple.Schema, key *tuple.Chunk) []*tuple.Chunk {
	keys := []*tuple.Chunk{key}
	for i := 0; i < len(schema) && len(keys) < mostCandidateKeys; i++ {
		if schema[i].Type != tuple.String || len(key.Columns[i].Text(0)) > 0 {
			continue
		}
		for _, earlier := range keys {
			other := tuple.NewChunk(schema)
			other.AppendRows(earlier, tuple.Sequence(1))
			other.Columns[i].SetNil(0)
			keys = append(keys, other)
		}
	}
	return keys
}

// mostCandidateKeys bounds the lookups of one Get, which double with each empty string.
const mostCandidateKeys = 1024
