package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"
)

// cost is what one process took, from start to exit.
type cost struct {
	seconds   float64
	peakBytes int64
}

func measure(command *exec.Cmd) (cost, error) {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	start := time.Now()
	if err := command.Run(); err != nil {
		return cost{}, fmt.Errorf("%s: %w\n%s", filepath.Base(command.Path), err, &stderr)
	}
	spent := cost{time.Since(start).Seconds(), command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss}
	if runtime.GOOS != "darwin" {
		spent.peakBytes *= 1024
	}
	return spent, nil
}

// forgetOwnPeak is needed because on Linux a child's peak memory starts at that of its parent.
func forgetOwnPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // Other systems have no such file.
}

// command runs tridentctl on a workload's topology, with default settings whatever
// the environment says.
func (b *bench) command(ctx context.Context, name, data string, words []string, args ...string) *exec.Cmd {
	topology := []string{filepath.Join(b.topologies, name+".yaml"), "--set", "DATA=" + data}
	command := exec.CommandContext(ctx, b.tridentctl, slices.Concat(words, topology, args)...)
	command.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "TRIDENTCTL_") })
	return command
}

// percentile returns the least value that the given share of the values do not exceed.
func percentile[T cmp.Ordered](values []T, share float64) T {
	rank := int(math.Ceil(share * float64(len(values))))
	return slices.Sorted(slices.Values(values))[rank-1]
}

func geometricMean(values []float64) float64 {
	product := 1.0
	for _, value := range values {
		product *= value
	}
	return math.Pow(product, 1/float64(len(values)))
}
