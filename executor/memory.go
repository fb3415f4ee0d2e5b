package executor

import (
	"runtime/debug"

	"tridentctl/executor/internal/memory"
	"tridentctl/topology"
)

// UnboundedMemory is a value of Options.Memory that keeps all state in memory, and shrinks no batch.
const UnboundedMemory = memory.Unbounded

// LeastViewMemory is the smallest budget that InspectWithin can keep to.
const LeastViewMemory = 32 << 20

// DefaultMemory returns half of the cgroup's memory limit or of the machine's memory, whichever is less.
func DefaultMemory() int64 { return memory.Default() }

// LeastMemory returns the smallest Options.Memory that a run of the plan can keep to.
func LeastMemory(plan *topology.Plan) int64 { return memory.Least(plan) }

// LimitProcessMemory makes Go collect garbage early enough to keep the whole process near a
// budget. It is for a program that does little besides one run. A lower GOMEMLIMIT stays.
func LimitProcessMemory(budget int64) {
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), budget+budget/8))
}
