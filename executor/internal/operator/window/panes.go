package window

import (
	"tridentctl/executor/internal/state/windows"
	"tridentctl/topology"
)

// addPanes adds the batch's panes that some open window holds.
func (w *window) addPanes() error {
	g := w.spec.Grid
	var added []*windows.Cells
	if w.panes != nil {
		w.panes.Reset()
		added = append(added, &w.panes.Cells)
	}
	for _, own := range w.instances.Values {
		if own.panes != nil {
			added = append(added, &own.panes.Cells)
		}
	}
	open := g.First(w.before.At)
	openFrom, wholeFrom := g.Start(open), g.End(open-1)
	err := w.eachHeld(func(rows *windowRows) error {
		if w.panes != nil {
			w.complete(rows)
			w.panes.Aggregate(g, &rows.keys, rows.times, rows.arguments)
		}
		w.ids = w.ids[:0]
		for row, at := range rows.times {
			if at < openFrom {
				w.ids = append(w.ids, uint32(row))
			}
		}
		return w.late.Write(&rows.input, w.ids)
	})
	if err != nil {
		return err
	}
	for _, table := range added {
		if w.spec.Measure == topology.ByProcessingTime {
			start, _ := g.Pane(w.input.At)
			for i := range table.List {
				table.List[i].From, table.List[i].To = start, start
			}
		}
		w.ids = table.Select(w.ids[:0], func(c *windows.Cell) bool {
			if c.From < openFrom {
				w.late.Count(int(c.Tuples), w.before, g.End(g.First(c.From)))
			} else if c.From < wholeFrom {
				w.late.CountPartly(int(c.Tuples), w.before, g.End(g.First(c.From)))
			}
			return c.From >= openFrom
		})
		w.add(table, w.ids)
	}
	return nil
}
