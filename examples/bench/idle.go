package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"
)

func (b *bench) measureIdle(pid int) error {
	if runtime.GOOS != "linux" {
		fmt.Println("The cost of an idle run is measured only on Linux")
		return nil
	}
	time.Sleep(time.Second) // lets the last batch finish
	before, err := readUsage(pid)
	if err != nil {
		return err
	}
	time.Sleep(b.idle)
	after, err := readUsage(pid)
	if err != nil {
		return err
	}
	fmt.Printf("Idle for %v: %.1f%% of a core, %d bytes written\n", b.idle,
		100*(after.cpu-before.cpu).Seconds()/b.idle.Seconds(), after.written-before.written)
	return nil
}

// usage is what a process has used so far.
type usage struct {
	cpu     time.Duration
	written int64 // bytes bound for storage
}

// readUsage reads the files described in proc_pid_stat(5) and proc_pid_io(5).
func readUsage(pid int) (usage, error) {
	const tick = 10 * time.Millisecond
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return usage{}, err
	}
	afterName := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	var user, system, written int64
	if _, err := fmt.Sscan(afterName[11]+" "+afterName[12], &user, &system); err != nil {
		return usage{}, err
	}
	counters, err := os.ReadFile(fmt.Sprintf("/proc/%d/io", pid))
	if err != nil {
		return usage{}, err
	}
	_, rest, _ := strings.Cut(string(counters), "\nwrite_bytes:")
	_, err = fmt.Sscan(rest, &written)
	return usage{time.Duration(user+system) * tick, written}, err
}
