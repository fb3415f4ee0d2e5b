// Package spill keeps a table that is ordered by time in the store's sorted runs, once it no
// longer fits in memory.
//
// Such a table gives a Format, which turns the parts that it logs into records. The store
// folds and merges those in the background. A Table that has spilled keeps only the records
// of the parts that are not yet folded, and a View reads them together with the runs. Writes
// therefore never read the disk.
package spill

import (
	"bytes"
	"cmp"
	"errors"
	"math"

	"tridentctl/plugins/tuple"
)

// Record is one entry of a run. Records are ordered by Prefix and then by Key. Those that tie
// stay in the order in which they were logged.
type Record struct {
	Prefix     uint64
	Key, Value []byte
}

func (r *Record) compare(other *Record) int {
	if r.Prefix != other.Prefix {
		return cmp.Compare(r.Prefix, other.Prefix)
	}
	return bytes.Compare(r.Key, other.Key)
}

// Visitor takes records, which are lent for the call. It returns tuple.ErrMalformed for one
// that it cannot decode, and ErrStop if it needs no more.
type Visitor func(Record) error

// ErrStop ends a scan without an error.
var ErrStop = errors.New("the scan was stopped")

// A run has two sections. Records are looked up by hash in the first, which has a Bloom
// filter, and are read in order of time in the second.
const (
	// LastHashed is the last prefix of the first section.
	LastHashed = math.MaxInt64
	firstTimed = LastHashed + 1
)

// Rising maps an int64 to a uint64 that has the same place in the order.
func Rising(x int64) uint64 { return uint64(x) ^ 1<<63 }

// Hashed returns the prefix for a key's hash.
func Hashed(hash uint64) uint64 { return hash >> 1 }

// Slots lays records out by slot, which is a stretch of time, and within a slot by hash. So
// they can be looked up by key, and old ones are all at the start of a run. Its value is the
// number of bits that the hash gets. Slot numbers must fit in the other 63, with their sign.
type Slots uint

// Prefix returns the prefix for a slot and a key's hash.
func (s Slots) Prefix(slot int64, hash uint64) uint64 { return Rising(slot<<(s+1))>>1 | hash>>(64-s) }

// Slot returns the slot of a prefix.
func (s Slots) Slot(prefix uint64) int64 { return int64(prefix<<1^1<<63) >> (s + 1) }

// Span returns the difference between the first and the last prefix of a slot.
func (s Slots) Span() uint64 { return 1<<s - 1 }

// lowBits has the keys of timed records, as their prefix has no room for the time's last bit.
var lowBits = []byte{0, 1}

// Timed returns a record of the second section.
func Timed(at int64, value []byte) Record {
	return Record{Prefix: firstTimed | Rising(at)>>1, Key: lowBits[at&1:][:1], Value: value}
}

func (r *Record) time() (int64, error) {
	if len(r.Key) != 1 || r.Key[0] > 1 {
		return 0, tuple.ErrMalformed
	}
	return int64(r.Prefix<<1^1<<63) | int64(r.Key[0]), nil
}
