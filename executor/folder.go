package executor

import (
	"fmt"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/vfs"
)

// ErrNoState is wrapped by the error for a state folder that no run has written to.
var ErrNoState = store.ErrNoStore

// Verify checks every byte in a state folder, which a run may be holding, and describes it.
func Verify(stateDir string) (fmt.Stringer, error) {
	metadata := checkpoint.NewMetadata()
	report, err := store.Verify(vfs.OS{}, stateDir, func(record store.Record) error {
		for _, section := range record {
			if err := metadata.Apply(section); err != nil {
				return err
			}
		}
		return nil
	})
	return report, err
}

// Backup copies the last commit in a state folder, which a run may be holding, to a new one.
func Backup(stateDir, to string) error { return store.Backup(vfs.OS{}, stateDir, to) }

// Reset forgets all states, positions and pending deliveries.
func Reset(stateDir string) error { return store.Reset(vfs.OS{}, stateDir) }
