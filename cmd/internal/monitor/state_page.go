package monitor

import (
	"context"
	"math"
	"slices"

	"tridentctl/executor"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

const (
	// mostCellBytes keeps a page small when a state collects long lists.
	mostCellBytes = 1000
	// A state is large if it has more keys or stored bytes than these.
	mostKeysUnasked  = 100_000
	mostBytesUnasked = 32 << 20
)

// state is one that the page can list.
type state struct {
	Name      string `json:"name"`
	Keys      int    `json:"keys"` // 0 for a table
	Estimated bool   `json:"estimated"`
	// Large is set if a pass over it may take long, so that the page takes none unless it is asked to.
	Large     bool     `json:"large"`
	Columns   []column `json:"columns"`
	KeyFields int      `json:"key_fields"` // the first columns
}

func (m *Monitor) states(r reading) []state {
	states := []state{}
	add := func(s state) {
		planned := m.plan.States[slices.IndexFunc(m.plan.States, func(p *topology.State) bool { return p.Name == s.Name })]
		s.Columns, s.KeyFields = columnsOf(slices.Concat(planned.Key, planned.Values)), len(planned.Key)
		states = append(states, s)
	}
	for _, s := range r.States {
		add(state{Name: s.Name, Keys: s.Keys, Estimated: s.Estimated, Large: s.Keys > mostKeysUnasked || s.Bytes > mostBytesUnasked})
	}
	for _, planned := range m.plan.States {
		if _, isTable := planned.Plugin.(plugins.Table); isTable {
			add(state{Name: planned.Name, Large: true}) // its size is not measured
		}
	}
	return states
}

// StatePage is some rows of a state.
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

func columnsOf(schema tuple.Schema) (columns []column) {
	for _, f := range schema {
		columns = append(columns, column{f.Name, f.Type.IsNumber()})
	}
	return columns
}

// StatePage returns a selection from a state, passing over the first offset rows of its order.
func (m *Monitor) StatePage(ctx context.Context, name string, offset int, selection executor.Selection) (StatePage, error) {
	offset = min(offset, math.MaxInt-selection.Limit)
	selection.Limit += offset
	rows, err := m.engine.Select(ctx, name, selection)
	if err != nil {
		return StatePage{}, err
	}
	defer rows.Close()
	page := StatePage{Columns: columnsOf(rows.Schema), Rows: [][]*string{}, Total: rows.Total}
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
		if !values.IsNil(row) {
			cells[i] = new(shortened(string(values.FormatPlain(nil, row)), mostCellBytes))
		}
	}
	return cells
}
