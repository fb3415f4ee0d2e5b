package state

import "tridentctl/plugins/tuple"

// rounds deals rows out so that round i has each key's row number i. A round has no
// key twice, so its rows can be worked on as a vector, and each key keeps its order.
type rounds struct {
	Index
	count int
	seen  []uint32 // by key; all 0 between uses
	ranks []uint32
}

// deal takes each row's key id, which is below keys.
func (r *rounds) deal(ids []uint32, keys int) {
	if keys > len(r.seen) {
		r.seen = append(r.seen, make([]uint32, keys-len(r.seen))...)
	}
	r.count, r.ranks = 0, Resized(r.ranks, len(ids))
	for row, id := range ids {
		r.ranks[row] = r.seen[id]
		r.seen[id]++
		r.count = max(r.count, int(r.seen[id]))
	}
	for _, id := range ids {
		r.seen[id] = 0
	}
	r.Build(r.ranks, r.count)
}

// roundWork takes tuples through their rounds.
type roundWork struct {
	rounds
	ids []uint32
}

// each calls visit with the rows of each round in turn, and their ids, which it may change.
func (w *roundWork) each(ids []uint32, keys int, visit func(rows, ids []uint32) error) error {
	w.deal(ids, keys)
	for round := range uint32(w.count) {
		rows := w.Rows(round)
		w.ids = Resized(w.ids, len(rows))
		for i, row := range rows {
			w.ids[i] = ids[row]
		}
		if err := visit(rows, w.ids); err != nil {
			return err
		}
	}
	return nil
}

// selection shows some rows of columns whose types are always the same.
type selection []*tuple.Vector

func (s *selection) of(columns []*tuple.Vector, rows []uint32) []*tuple.Vector {
	for i, column := range columns {
		if i == len(*s) {
			*s = append(*s, tuple.NewVector(column.Type))
		}
		(*s)[i].View(column, rows)
	}
	return *s
}
