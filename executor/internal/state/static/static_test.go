package static

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"tridentctl/executor/internal/memory"
	"tridentctl/plugins/tuple"
)

var schema = tuple.Schema{{Name: "name", Type: tuple.String}, {Name: "n", Type: tuple.Int}, {Name: "value", Type: tuple.String}}

func randomRows(random *rand.Rand, n, keys, valueBytes int) *tuple.Chunk {
	rows := tuple.NewChunk(schema)
	for ; rows.Len < n; rows.Len++ {
		key := random.IntN(keys)
		rows.Columns[0].AppendText(fmt.Append(nil, key/3))
		rows.Columns[1].AppendInt(int64(key % 3))
		if key%7 == 0 {
			rows.Columns[key%2].SetNil(rows.Len)
		}
		rows.Columns[2].AppendText(fmt.Append(nil, rows.Len, strings.Repeat("x", valueBytes)))
	}
	return rows
}

func build(t *testing.T, rows *tuple.Chunk, budget *memory.Budget) Table {
	b := NewBuilder(schema, 2, budget.NewStaticShare(), budget.NewSortShare())
	defer b.Close()
	if err := eachWindow(rows, rows.Len, b.Add); err != nil {
		t.Fatal(err)
	}
	table, err := b.Finish(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestATableGivesEachKeysRowsInOrder(t *testing.T) {
	for _, c := range []struct{ rows, keys, valueBytes, asked int }{{1, 1, 0, 5}, {9000, 6000, 0, 2000}, {9000, 40, 0, 50}, {3000, 2, 4000, 6}} {
		random := rand.New(rand.NewPCG(1, 2))
		rows, asked := randomRows(random, c.rows, c.keys, c.valueBytes), randomRows(random, c.asked, 2*c.keys, 0)
		keyOf := func(chunk *tuple.Chunk, row int) string {
			return string((&tuple.Chunk{Columns: chunk.Columns[:2]}).FormatArray(nil, row))
		}
		var wantScan, wantFound []byte
		byKey := map[string][]int{}
		for row := range rows.Len {
			wantScan, byKey[keyOf(rows, row)] = rows.FormatArray(wantScan, row), append(byKey[keyOf(rows, row)], row)
		}
		for key := range asked.Len {
			for _, row := range byKey[keyOf(asked, key)] {
				wantFound = rows.FormatArray(fmt.Append(wantFound, key), row)
			}
			if byKey[keyOf(asked, key)] == nil {
				wantFound = fmt.Append(wantFound, key, "[null,null,null]")
			}
		}
		for _, budget := range []int64{1, 600_000, memory.Unbounded} {
			table := build(t, rows, memory.NewBudget(budget))
			if _, inFile := table.(*fileTable); inFile != (budget < 100*int64(c.rows)*4) {
				t.Errorf("%+v under a budget of %d is a %T", c, budget, table)
			}
			var scanned, found []byte
			err := table.Scan(func(chunk *tuple.Chunk) error {
				for row := range chunk.Len {
					scanned = chunk.FormatArray(scanned, row)
				}
				return nil
			})
			if err != nil || string(scanned) != string(wantScan) {
				t.Errorf("%+v under a budget of %d: the scan differs, with error %v", c, budget, err)
			}
			err = new(Finder).Find(table, asked.Columns[:2], asked.Len, func(keys []uint32, chunk *tuple.Chunk, rows []uint32) error {
				for i, key := range keys {
					found = chunk.FormatArray(fmt.Append(found, key), int(rows[i]))
				}
				return nil
			})
			if err != nil || string(found) != string(wantFound) {
				t.Errorf("%+v under a budget of %d: the lookups differ, with error %v", c, budget, err)
			}
		}
	}
}
