// Package memory shares a run's memory budget among the parts that hold data.
//
// Batches, read-ahead and small caches get fixed shares, so that the bounds of a batch never
// depend on timing. Whatever grows with the data reports its size to an Account. The tables
// may have what the accounts leave free, and give up cold keys when there is none.
package memory

import (
	"math"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Unbounded is a budget that nothing reaches.
const Unbounded = math.MaxInt64 / 1024

// Each fixed share is the budget divided by one of these.
const (
	garbageShare = 3  // left for the runtime, and for the garbage collector to work in
	batchShare   = 4  // all batches in flight
	bufferShare  = 32 // one spout's read-ahead, or one cache of a remote state
)

// Default returns half of the cgroup's memory limit or of the machine's memory, whichever is less.
func Default() int64 {
	var least uint64 = Unbounded
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if limit, err := provider(); err == nil { // an error means that it knows of no limit
			least = min(least, limit/2)
		}
	}
	return int64(least)
}

// Budget is the memory of one run or view. Its methods may be called from any goroutine.
// A nil Budget is Unbounded.
type Budget struct {
	total int64
	used  atomic.Int64
}

// NewBudget returns a budget of so many bytes.
func NewBudget(total int64) *Budget { return &Budget{total: min(total, Unbounded)} }

// Total returns the size of the budget.
func (b *Budget) Total() int64 {
	if b == nil {
		return Unbounded
	}
	return b.total
}

// Used returns the sum of the accounts.
func (b *Budget) Used() int64 {
	if b == nil {
		return 0
	}
	return b.used.Load()
}

// Free returns how much more the accounts may take. It is negative if they must give some up.
func (b *Budget) Free() int64 { return b.Total() - b.Total()/garbageShare - b.Used() }

// BufferBytes returns the most that one spout may read ahead, or one small cache may hold.
func (b *Budget) BufferBytes() int { return int(min(b.Total()/bufferShare, math.MaxInt32)) }

// Account is the part of a budget that one holder uses. It records, and never refuses.
type Account struct {
	budget *Budget
	bytes  atomic.Int64
}

// NewAccount returns an empty account.
func (b *Budget) NewAccount() *Account { return &Account{budget: b} }

// Bytes returns what the holder uses.
func (a *Account) Bytes() int64 { return a.bytes.Load() }

// Set records what the holder uses now. A holder that is done sets 0.
func (a *Account) Set(bytes int64) { a.report(bytes - a.bytes.Swap(bytes)) }

// Add records that the holder uses more, or less if bytes is negative.
func (a *Account) Add(bytes int64) {
	a.bytes.Add(bytes)
	a.report(bytes)
}

func (a *Account) report(change int64) {
	if a.budget != nil {
		a.budget.used.Add(change)
	}
}
