package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
)

// measureReplica alternates runs with and without a replica.
func (b *bench) measureReplica(ctx context.Context) error {
	replica := []string{"--replica", cmp.Or(b.replica, filepath.Join(b.scratch, "replica"))}
	fmt.Println()
	for _, w := range mainWorkloads {
		if !slices.Contains([]string{"wordcount", "stations"}, w.name) {
			continue
		}
		if err := b.makeInput(w); err != nil {
			return err
		}
		var with, without series
		for range b.runs {
			// The reset below must clear nothing but the benchmark's own store.
			if _, err := measure(b.command(ctx, w.name, b.data, []string{"state", "verify"}, replica...)); err == nil {
				return fmt.Errorf("%s is in use; give -replica an empty place", replica[1])
			}
			if err := errors.Join(without.add(b.runTopology(ctx, w)), with.add(b.runTopology(ctx, w, replica...))); err != nil {
				return err
			}
			if _, err := measure(b.command(ctx, w.name, b.data, []string{"state", "reset"}, append(replica, "--state-dir", b.stateDir())...)); err != nil {
				return err
			}
		}
		fmt.Printf("%s with a replica: %s, which is %.2f times its %s without\n", w.name, with.time(), percentile(with.over(without), 0.5), without.time())
	}
	return nil
}
