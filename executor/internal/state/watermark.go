package state

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"tridentctl/executor/internal/eventtime"
)

// A spout's watermark is stored in parts like this one. A snapshot lists every
// partition, and a batch's change those that it changed.
//
//	version     uvarint, 1
//	watermark   varint, Unix nanoseconds, like all times here
//	greatest    varint, the greatest event time of any partition
//	paced       varint, the clock time up to which an idle watermark has followed the clock, or 0
//	partitions  uvarint count, then for each: id, varint greatest event time, varint clock time last heard
//	forgotten   uvarint count, then each id
//
// An id is a uvarint length and its bytes. A varint is zigzag.
const watermarkVersion = 1

// Watermark is a table of how far a spout and its partitions have come in event time. Its
// user may change the fields, and keeps a T of its own with each partition.
type Watermark[T any] struct {
	At       int64
	Greatest int64 // the greatest event time of any partition
	Paced    int64 // the clock time up to which an idle watermark has followed the clock, or 0
	// Partitions has the unfinished ones, by id. Use Forget to remove one.
	Partitions map[string]*PartitionTime[T]

	forgotten []string // since the last Flush
}

// PartitionTime is how far a partition has come.
type PartitionTime[T any] struct {
	Greatest int64 // event time
	Heard    int64 // the clock time from which its silence counts
	Unstored T

	flushed [2]int64 // Greatest and Heard, as they are stored
}

// NewWatermark returns the watermark of a spout that has given nothing.
func NewWatermark[T any]() Watermark[T] {
	return Watermark[T]{At: eventtime.Min, Greatest: eventtime.Min, Partitions: map[string]*PartitionTime[T]{}}
}

// Partition returns a partition. If it is new, its silence counts from now.
func (w *Watermark[T]) Partition(id string, now int64) *PartitionTime[T] {
	p := w.Partitions[id]
	if p == nil {
		p = &PartitionTime[T]{Greatest: eventtime.Min, Heard: now, flushed: [2]int64{eventtime.Max, eventtime.Max}}
		w.Partitions[id] = p
	}
	return p
}

// Forget removes a partition, which must not be added again before Flush.
func (w *Watermark[T]) Forget(id string) {
	delete(w.Partitions, id)
	w.forgotten = append(w.forgotten, id)
}

// Flush implements Table.
func (w *Watermark[T]) Flush(log *Changelog) {
	if log != nil {
		var changed []string
		for id, p := range w.Partitions {
			if times := [2]int64{p.Greatest, p.Heard}; times != p.flushed {
				changed, p.flushed = append(changed, id), times
			}
		}
		slices.Sort(changed)
		slices.Sort(w.forgotten)
		log.Add(w.encode(changed, w.forgotten))
	}
	w.forgotten = nil
}

// EstimateBytes implements Table.
func (w *Watermark[T]) EstimateBytes() int64 { return 32 + 48*int64(len(w.Partitions)) }

// Snapshot implements Table.
func (w *Watermark[T]) Snapshot() [][]byte {
	return [][]byte{w.encode(slices.Sorted(maps.Keys(w.Partitions)), nil)}
}

func (w *Watermark[T]) encode(ids, forgotten []string) []byte {
	dst := binary.AppendUvarint(nil, watermarkVersion)
	appendID := func(id string) { dst = append(binary.AppendUvarint(dst, uint64(len(id))), id...) }
	for _, at := range []int64{w.At, w.Greatest, w.Paced} {
		dst = binary.AppendVarint(dst, at)
	}
	dst = binary.AppendUvarint(dst, uint64(len(ids)))
	for _, id := range ids {
		appendID(id)
		dst = binary.AppendVarint(binary.AppendVarint(dst, w.Partitions[id].Greatest), w.Partitions[id].Heard)
	}
	dst = binary.AppendUvarint(dst, uint64(len(forgotten)))
	for _, id := range forgotten {
		appendID(id)
	}
	return dst
}

// Load implements Table.
func (w *Watermark[T]) Load(part []byte) error {
	in := Reader{Rest: part}
	if version := in.Uvarint(); in.Err == nil && version != watermarkVersion {
		return fmt.Errorf("the watermark is stored in format %d, which needs a newer tridentctl", version)
	}
	w.At, w.Greatest, w.Paced = in.Varint(), in.Varint(), in.Varint()
	for range in.Length() {
		id, greatest, heard := in.Text(), in.Varint(), in.Varint()
		w.Partitions[id] = &PartitionTime[T]{Greatest: greatest, Heard: heard, flushed: [2]int64{greatest, heard}}
	}
	for range in.Length() {
		delete(w.Partitions, in.Text())
	}
	return in.End()
}
