package batch

import (
	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/store"
)

// The store notes whether each spout's input has ended, so that a rebuild knows whether to close windows.

// endSections returns those for the spouts that a batch finds at their end, or gets input from after it.
func (g *Group) endSections(b *batch) (record store.Record) {
	for _, s := range g.Plan.Spouts {
		ended, e := b.run.Batch.Sources[s].Ended, b.emitted[s]
		if ended != g.Log.HasEnded(s.Name) && (ended || e != nil && len(e.Updates) > 0) {
			record = append(record, checkpoint.EndSection(s.Name, ended))
		}
	}
	return record
}

// storeEnds is for a run that came to the end of its input with nothing left for a batch to do.
func (g *Group) storeEnds() error {
	for _, s := range g.Plan.Spouts {
		if !g.sources[s].Ended || g.Log.HasEnded(s.Name) || g.Log.Txid(s.Name) == 0 {
			continue
		}
		if err := g.Log.AppendUnsynced(checkpoint.EndSection(s.Name, true)).Wait(); err != nil {
			return err
		}
	}
	return nil
}
