package cmd

import (
	"errors"
	"fmt"
	"os"
	"runtime/pprof"
)

// withCPUProfile does work, and unless path is empty, writes there where its CPU time went.
func withCPUProfile(path string, work func() error) (err error) {
	if path == "" {
		return work()
	}
	file, err := os.Create(path)
	if err != nil {
		return fmt.Errorf("--cpu-profile: %w", err)
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if err := pprof.StartCPUProfile(file); err != nil {
		return fmt.Errorf("--cpu-profile: %w", err)
	}
	defer pprof.StopCPUProfile()
	return work()
}
