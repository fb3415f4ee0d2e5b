package monitor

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
func (m *Monitor) StatePage(name string, offset, limit int) (StatePage, error) {
	m.listing.Lock()
	defer m.listing.Unlock()
	schema, rows, err := m.engine.Rows(name)
	if err != nil {
		return StatePage{}, err
	}
	page := StatePage{Rows: [][]*string{}, Total: rows.Len}
	for _, f := range schema {
		page.Columns = append(page.Columns, column{f.Name, f.Type.IsNumber()})
	}
	for i := offset; i < rows.Len && len(page.Rows) < limit; i++ {
		cells := make([]*string, len(schema))
		for j, values := range rows.Columns {
			if text := values.FormatPlain(nil, i); len(text) > mostCellBytes {
				cells[j] = new(string(text[:mostCellBytes]) + "…")
			} else if !values.IsNil(i) {
				cells[j] = new(string(text))
			}
		}
		page.Rows = append(page.Rows, cells)
	}
	return page, nil
}
