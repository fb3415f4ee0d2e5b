package rebuild

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/spout"
	"tridentctl/executor/internal/store"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// ErrInputGone is wrapped by the error of a rebuild that would lack some input.
var ErrInputGone = errors.New("some of the input that was read cannot be read again")

// mostNamed is how many pieces of missing input a message names.
const mostNamed = 20

// Committed implements spout.Replay.
func (r *Rebuild) Committed(s *topology.Spout) checkpoint.Spout {
	if _, isStored := s.Plugin.(*storedRows); isStored {
		return checkpoint.Spout{Positions: map[string]plugins.Position{"": nil}}
	}
	return r.Log.Spout(s.Name)
}

// Gone implements spout.Replay.
func (r *Rebuild) Gone(s *topology.Spout, what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.gone[spout.Label(s.Name)+": "+what] = true
}

// Missing returns a sentence for each piece of input that has been found to be gone, or for the first few.
func (r *Rebuild) Missing() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	missing := slices.Sorted(maps.Keys(r.gone))
	if more := len(missing) - mostNamed; more > 1 {
		missing = append(missing[:mostNamed], fmt.Sprintf("and %d more", more))
	}
	return missing
}

// Check implements spout.Replay.
func (r *Rebuild) Check() error {
	if r.isPartial || len(r.Missing()) == 0 {
		return nil
	}
	return fmt.Errorf("%w, so nothing has been changed:\n  %s\nput it back; or add --partial to rebuild from the rest, which loses what that input gave",
		ErrInputGone, strings.Join(r.Missing(), "\n  "))
}

// positionsAfter returns the sections that store the positions which the spouts have put under their present options.
func (r *Rebuild) positionsAfter(replay *checkpoint.Log) (record store.Record) {
	for _, s := range slices.DeleteFunc(slices.Clone(r.Plan.Spouts), func(s *topology.Spout) bool { return !spout.HasPartitions(s) }) {
		committed, reached := r.Log.Spout(s.Name), replay.Spout(s.Name).Positions
		var updates []checkpoint.OffsetUpdate
		for _, id := range slices.Sorted(maps.Keys(reached)) {
			if !bytes.Equal(reached[id], committed.Positions[id]) {
				updates = append(updates, checkpoint.OffsetUpdate{Partition: id, To: reached[id]})
			}
		}
		if len(updates) > 0 {
			record = append(record, checkpoint.PositionsSection(s.Name, committed.Txid, updates))
		}
	}
	return record
}
