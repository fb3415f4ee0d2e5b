package monitor

import (
	"context"
	"math"

	"tridentctl/executor"
	"tridentctl/plugins/tuple"
)

// mostCellBytes keeps a page small when a state collects long lists.
const mostCellBytes = 1000

// StatePage is some rows of a state, in order of key.
type StatePage struct {
	Columns []column `json:"columns"`
	// Rows holds text or nil, since JavaScript would round long numbers.
	Rows  [][]*string `json:"rows"`
	Total int         `json:"total"`
}

type column struct {
	Name    string `json:"name"`
	Numeric bool   `json:"numeric"`
}

// StatePage returns at most limit rows of a state, after the first offset.
func (m *Monitor) StatePage(ctx context.Context, name string, offset, limit int) (StatePage, error) {
	offset = min(offset, math.MaxInt-limit)
	rows, err := m.engine.Select(ctx, name, executor.Selection{Limit: offset + limit})
	if err != nil {
		return StatePage{}, err
	}
	defer rows.Close()
	page := StatePage{Rows: [][]*string{}, Total: rows.Total}
	for _, f := range rows.Schema {
		page.Columns = append(page.Columns, column{f.Name, f.Type.IsNumber()})
	}
	err = rows.Each(ctx, func(chunk *tuple.Chunk) error {
		for row := offset; row < chunk.Len; row++ {
			page.Rows = append(page.Rows, cellsOf(chunk, row))
		}
		offset = max(offset-chunk.Len, 0)
		return nil
	})
	return page, err
}

func cellsOf(rows *tuple.Chunk, row int) []*string {
	cells := make([]*string, len(rows.Columns))
	for i, values := range rows.Columns {
		if text := values.FormatPlain(nil, row); len(text) > mostCellBytes {
			cells[i] = new(string(text[:mostCellBytes]) + "…")
		} else if !values.IsNil(row) {
			cells[i] = new(string(text))
		}
	}
	return cells
}
