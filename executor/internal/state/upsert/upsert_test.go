package upsert

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tridentctl/executor/internal/memory"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

var schema = tuple.Schema{{Name: "n", Type: tuple.Int}, {Name: "text", Type: tuple.String}}

// change has an empty text for nil.
type change struct {
	kind                    plugins.ChangeKind
	key, oldKey, link, text string
	n                       int64
	isUnchanged             bool
}

func changesOf(list []change, first int) *plugins.Changes {
	c := &plugins.Changes{Rows: tuple.NewChunk(schema), Keys: tuple.NewVector(tuple.String)}
	c.Rows.Len, c.Where = len(list), func(row int) string { return fmt.Sprint(first + row) }
	for row, e := range list {
		c.Kinds = append(c.Kinds, e.kind)
		c.Keys.AppendText([]byte(e.key))
		c.Rows.Columns[0].AppendInt(e.n)
		if c.Rows.Columns[1].AppendText([]byte(e.text)); e.text == "" {
			c.Rows.Columns[1].SetNil(row)
		}
		if e.oldKey != "" {
			c.Moves = append(c.Moves, plugins.KeyMove{Row: row, OldKey: []byte(e.oldKey)})
		}
		if e.link != "" {
			c.Links = append(c.Links, plugins.KeyLink{Row: row, ID: []byte(e.link)})
		}
		if e.isUnchanged {
			c.Unchanged = append(c.Unchanged, plugins.UnchangedValue{Row: row, Field: 1})
		}
	}
	return c
}

// model takes one change at a time.
type model struct {
	rows       map[string]change
	deleted    *change
	link       string
	unresolved []string
}

func (m *model) remove(key, link string, isLinked bool) {
	switch row, found := m.rows[key]; {
	case !isLinked:
	case found:
		m.deleted, m.link = &row, link
	case link == "" || link != m.link:
		m.deleted, m.link = nil, link
	}
	delete(m.rows, key)
}

func (m *model) apply(e change, number int) {
	switch e.kind {
	case plugins.Truncate:
		clear(m.rows)
	case plugins.Delete:
		m.remove(e.key, e.link, e.link != "")
	default:
		if e.oldKey != "" {
			m.remove(e.oldKey, "", e.isUnchanged)
		}
		if e.isUnchanged {
			e.text = m.rows[e.key].text
			if m.deleted != nil && (e.oldKey != "" || e.link != "" && e.link == m.link) {
				e.text = m.deleted.text
			}
			if e.text == "" && e.kind != plugins.Hide {
				e.kind, m.unresolved = plugins.Hide, append(m.unresolved, fmt.Sprint(number))
			}
		}
		m.rows[e.key] = e
	}
}

func (m *model) visible() map[string]int {
	counts := map[string]int{}
	for _, row := range m.rows {
		if row.kind == plugins.Upsert {
			counts[strings.Replace(fmt.Sprintf("[%d,%q]", row.n, row.text), `""`, "null", 1)]++
		}
	}
	return counts
}

func randomChange(r *rand.Rand, keys int) change {
	key := func() string { return strings.Repeat("k", r.IntN(2)*20) + fmt.Sprint(r.IntN(keys)) }
	e := change{key: key(), n: r.Int64N(3), text: []string{"", "a", strings.Repeat("b", 300)}[r.IntN(3)]}
	if r.IntN(3) == 0 {
		e.link = fmt.Sprint(r.IntN(2))
	}
	switch n := r.IntN(100); {
	case n == 0:
		return change{kind: plugins.Truncate}
	case n < 25:
		e.kind = plugins.Delete
		return e
	case n < 30:
		e.kind = plugins.Hide
	case n < 40:
		e.oldKey, e.link = key(), ""
	}
	e.isUnchanged = r.IntN(3) == 0
	return e
}

func inTurn(work func(int) error) error {
	for shard := range state.Shards {
		if err := work(shard); err != nil {
			return err
		}
	}
	return nil
}

func countInto(counts map[string]int) Visit {
	return func(rows *tuple.Chunk, places []uint32, weight int64) error {
		for _, place := range places {
			row := string(rows.FormatArray(nil, int(place)))
			if counts[row] += int(weight); counts[row] == 0 {
				delete(counts, row)
			}
		}
		return nil
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newSpool() *Spool { return NewSpool(memory.Unbounded) }

func load(t *testing.T, parts [][]byte) *Table {
	table := NewTable(schema)
	for _, part := range parts {
		if err := table.Load(part); err != nil {
			t.Fatal(err)
		}
	}
	return table
}

func TestBatchesLogsAndRestartsChangeNothing(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		keys, m, table := 1+r.IntN(1<<r.IntN(8)), &model{rows: map[string]change{}}, NewTable(schema)
		spool := NewSpool(1 << r.IntN(24))
		logs := []*Log{NewLog(schema, spool), NewLog(schema, spool), NewLog(schema, spool)}
		seen, number := map[string]int{}, 0
		var stored [][]byte
		for batch := range 30 {
			m.unresolved = nil
			spool.Reset()
			for _, log := range logs {
				log.Reset()
				for range r.IntN(3) {
					list := make([]change, r.IntN(1<<r.IntN(6)))
					for i := range list {
						list[i] = randomChange(r, keys)
						m.apply(list[i], number+i)
					}
					must(t, log.Add(changesOf(list, number)))
					number += len(list)
				}
			}
			unresolved, err := table.Apply(logs, spool, state.Batch{Logged: true}, inTurn)
			var places []string
			for _, u := range unresolved {
				places = append(places, u.Where)
			}
			current := map[string]int{}
			for shard := range state.Shards {
				must(t, table.EachChange(shard, countInto(seen)))
				must(t, table.EachCurrent(shard, countInto(current)))
			}
			if want := m.visible(); err != nil || !maps.Equal(seen, want) || !maps.Equal(current, want) || !slices.Equal(places, m.unresolved) {
				t.Fatalf("seed %d, batch %d: %v\nchanges add up to %v\ncurrent %v\nwant %v\nunresolved %v, want %v", seed, batch, err, seen, current, want, places, m.unresolved)
			}
			var log state.Changelog
			table.Flush(&log)
			stored = append(stored, log.Parts()...)
			if r.IntN(8) == 0 {
				stored = table.Snapshot()
			}
			if r.IntN(5) == 0 {
				table = load(t, stored)
			}
		}
	}
}

func TestMemoryFollowsKeysNotChanges(t *testing.T) {
	table, log := NewTable(schema), NewLog(schema, newSpool())
	must(t, log.Add(changesOf([]change{{key: "k", text: "first"}, {key: "k", isUnchanged: true}}, 0)))
	list := make([]change, 1000)
	for round := range 100 {
		for i := range list {
			list[i] = change{key: "k", n: int64(1000*round + i), kind: plugins.ChangeKind((i + 1) % 2)}
		}
		must(t, log.Add(changesOf(list, 0)))
	}
	shard := keyOf([]byte("k")).Shard(0)
	if held := len(log.shards[shard].kinds); held > leastCompacted {
		t.Errorf("the log holds %d changes to one key", held)
	}
	for batch := range 100 {
		if unresolved, err := table.Apply([]*Log{log}, log.spool, state.Batch{}, inTurn); err != nil || unresolved != nil {
			t.Fatal(unresolved, err)
		}
		current, held := map[string]int{}, table.shards[shard].rows.Len
		must(t, table.EachCurrent(shard, countInto(current)))
		if !maps.Equal(current, map[string]int{fmt.Sprintf("[%d,null]", 99999+batch): 1}) || batch > 0 && held > 4 {
			t.Fatalf("batch %d: %d rows are held, and %v are current", batch, held, current)
		}
		log.Reset()
		must(t, log.Add(changesOf([]change{{key: "k", n: 100000 + int64(batch)}}, 0)))
	}
}

func FuzzLoad(f *testing.F) {
	table, log := NewTable(schema), NewLog(schema, newSpool())
	must(f, log.Add(changesOf([]change{{key: "a", text: "x"}, {key: "b"}, {key: "a", kind: plugins.Delete, link: "1"}}, 0)))
	if _, err := table.Apply([]*Log{log}, log.spool, state.Batch{}, inTurn); err != nil {
		f.Fatal(err)
	}
	for _, part := range table.Snapshot() {
		f.Add(part)
		f.Add(part[:len(part)-1])
	}
	f.Fuzz(func(t *testing.T, part []byte) {
		if table := NewTable(schema); table.Load(part) == nil {
			if got, want := load(t, table.Snapshot()).Snapshot(), table.Snapshot(); !slices.EqualFunc(got, want, slices.Equal) {
				t.Errorf("%q loads as %q, and that as %q", part, want, got)
			}
		}
	})
}

func BenchmarkFirstLoad(b *testing.B) {
	var runs []*plugins.Changes
	for first := 0; first < 1<<20; first += tuple.ChunkRows {
		list := make([]change, tuple.ChunkRows)
		for i := range list {
			list[i] = change{key: fmt.Sprint(first + i), n: int64(i), text: "some text"}
		}
		runs = append(runs, changesOf(list, first))
	}
	for b.Loop() {
		log := NewLog(schema, newSpool())
		for _, run := range runs {
			must(b, log.Add(run))
		}
		if _, err := NewTable(schema).Apply([]*Log{log}, log.spool, state.Batch{Logged: true}, inTurn); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N<<20), "ns/row")
}
