package rebuild

import (
	"context"

	"tridentctl/executor/internal/catalog"
	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/store"
)

// Outcome is the temporary store, after a whole run of the rebuild's plan.
type Outcome struct {
	Catalog *catalog.Catalog
	Log     *checkpoint.Log
	// BufferBytes is the memory that one delivery may take.
	BufferBytes int
}

// Commit puts the outcome in the real store in one step, together with a backlog for each stream sink
// that is brought in line. It closes the rebuild.
func (r *Rebuild) Commit(ctx context.Context, outcome Outcome) error {
	from, tables := outcome.Log.Store(), map[string]store.Replacement{}
	for _, t := range r.Tables() {
		tables[t.Name] = store.Replacement{From: from, Table: t.Name}
	}
	record := append(r.Edit.Sign(r.Tables(), r.Sinks()), r.positionsAfter(outcome.Log)...)
	for _, sink := range r.Sinks() {
		exists, err := r.writeBacklog(ctx, outcome, sink)
		if err != nil {
			return err
		}
		if name := checkpoint.BacklogTable(sink.Name); exists {
			tables[name] = store.Replacement{From: from, Table: name}
			record = append(record, checkpoint.BacklogSection(sink.Name, checkpoint.Backlog{Exists: true}))
		}
	}
	r.Close()
	if err := from.AwaitCompaction(); err != nil {
		return err
	}
	outcome.Log.Compact(nil)
	if err := from.AwaitMerges(); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return r.Log.Replace(tables, record)
}
