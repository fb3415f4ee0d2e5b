package executor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/spout"
	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// Reset forgets all states, positions and pending deliveries.
func Reset(stateDir string) error { return store.Reset(vfs.OS{}, stateDir) }

// ResetWithSpouts is Reset, after which a plan's spouts remove what they keep in other
// systems for that store, such as a replication slot.
func ResetWithSpouts(ctx context.Context, plan *topology.Plan, stateDir string, log *slog.Logger) error {
	spouts := slices.DeleteFunc(slices.Clone(plan.Spouts), func(s *topology.Spout) bool {
		_, resets := s.Plugin.(plugins.ResettableSpout)
		return !resets
	})
	if len(spouts) == 0 {
		return Reset(stateDir)
	}
	metadata, report, unreadable := readMetadata(stateDir)
	if err := Reset(stateDir); err != nil || errors.Is(unreadable, ErrNoState) {
		return err
	}
	if unreadable != nil {
		return fmt.Errorf("the state is reset, but could not be read first (%w), so remove by hand what %s kept on its server, such as a replication slot",
			unreadable, spout.Label(spouts[0].Name))
	}
	metadata.Rename(plan.Declarations, func(string) bool { return true })
	var failures []error
	for _, s := range spouts {
		committed := metadata.Spout(metadata.Names().Stored(checkpoint.SpoutID(s.Name)))
		err := spout.Reset(ctx, s.Plugin.(plugins.ResettableSpout), committed, plugins.ResetEnv{StoreID: report.ID, Log: log})
		if err != nil {
			failures = append(failures, fmt.Errorf("the state is reset, but %s could not clean up: %w", spout.Label(s.Name), err))
		}
	}
	return errors.Join(failures...)
}

// readMetadata reads a whole store, and checks every byte of it.
func readMetadata(stateDir string) (*checkpoint.Metadata, store.Report, error) {
	metadata := checkpoint.NewMetadata()
	report, err := store.Verify(vfs.OS{}, stateDir, func(record store.Record) error {
		for _, section := range record {
			if err := metadata.Apply(section); err != nil {
				return err
			}
		}
		return nil
	})
	return metadata, report, err
}
