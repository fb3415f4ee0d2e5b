package executor

import (
	"fmt"

	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/vfs"
)

// ErrNoState is wrapped by the error for a state folder that no run has written to.
var ErrNoState = store.ErrNoStore

// Verify checks every byte in a state folder, which a run may be holding, and describes it.
func Verify(stateDir string) (fmt.Stringer, error) {
	_, report, err := readMetadata(stateDir)
	return report, err
}

// Backup copies the last commit in a state folder, which a run may be holding, to a new one.
func Backup(stateDir, to string) error { return store.Backup(vfs.OS{}, stateDir, to) }
