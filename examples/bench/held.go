package main

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
)

var (
	sessions     = workload{name: "sessions", generate: generateVisits, input: "visits.csv", writesFile: true}
	intervalJoin = workload{name: "interval", generate: generateVisits, input: "visits.csv"}
)

// generateVisits writes half an hour in which each of 15M users visits once, and 1.5M purchases by any of them.
func generateVisits(dir string, scale float64, r *rand.Rand) error {
	const start, seconds = 1_767_225_600, 1800 // from 2026-01-01T00:00:00Z
	users := max(10, int(15e6*scale))
	err := write(dir, "purchases.csv", func(w *bufio.Writer) {
		w.WriteString("user,bought_at,cents\n")
		for i := range users / 10 {
			fmt.Fprintf(w, "%d,%d,%d\n", r.IntN(users), start+i*seconds/(users/10), r.IntN(10_000))
		}
	})
	if err != nil {
		return err
	}
	return write(dir, "visits.csv", func(w *bufio.Writer) {
		w.WriteString("user,at,pages\n")
		for i, user := range r.Perm(users) {
			fmt.Fprintf(w, "%d,%d,%d\n", user, start+i*seconds/users, 1+r.IntN(20))
		}
	})
}

func (b *bench) measureSessions(ctx context.Context) error { return b.measureHeld(ctx, sessions) }
func (b *bench) measureIntervalJoin(ctx context.Context) error {
	return b.measureHeld(ctx, intervalJoin)
}

// measureHeld runs a job that holds all its input, once under a memory budget and once in memory.
// Once is enough for the peak of memory, and the run in memory takes gigabytes.
func (b *bench) measureHeld(ctx context.Context, w workload) error {
	if err := b.makeInput(w); err != nil {
		return err
	}
	budget := b.smallBudget()
	var onDisk, inMemory series
	run := func(s *series, memory string) (string, error) {
		if err := s.add(b.runTopology(ctx, w, "--memory", memory)); err != nil {
			return "", err
		}
		return b.resultDigest(ctx, w)
	}
	got, diskErr := run(&onDisk, budget)
	want, memoryErr := run(&inMemory, "16GiB")
	if err := errors.Join(diskErr, memoryErr, os.RemoveAll(b.output(w, "tridentctl"))); err != nil {
		return err
	}
	if got != want {
		return errors.New("the results on disk and in memory differ")
	}
	fmt.Printf("\n%s with --memory %s: %s and %s; in memory: %s and %s, with equal results\n",
		w.name, budget, onDisk.time(), onDisk.memory(), inMemory.time(), inMemory.memory())
	return nil
}

func (b *bench) resultDigest(ctx context.Context, w workload) (string, error) {
	digest := sha256.New()
	if !w.writesFile {
		dump := b.command(ctx, w.name, b.data, []string{"state", "dump"}, "result", "--state-dir", b.stateDir())
		dump.Stdout = digest
		_, err := measure(dump)
		return string(digest.Sum(nil)), err
	}
	file, err := os.Open(b.output(w, "tridentctl"))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(digest, file)
	return string(digest.Sum(nil)), errors.Join(err, file.Close())
}
