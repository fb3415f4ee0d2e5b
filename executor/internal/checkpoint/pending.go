package checkpoint

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"tridentctl/executor/internal/store"
	"tridentctl/plugins"
)

// A snapshot must hold the deliveries that were pending when the log was sealed. Under load there
// always are some, and they arrive a moment later. So a compaction waits for large ones, which saves writing them again.
const (
	leastAwaitedBytes = 1 << 20
	deliveryPatience  = 250 * time.Millisecond
)

// numberRange is the numbers of a sink's first and last pending deliveries.
type numberRange struct{ first, last uint64 }

// pendingRanges returns those of the sinks that have pending deliveries.
func (m *Metadata) pendingRanges() map[string]numberRange {
	ranges := map[string]numberRange{}
	for name, s := range m.sinks {
		if n := len(s.Pending); n > 0 {
			ranges[name] = numberRange{s.Pending[0].Number, s.Pending[n-1].Number}
		}
	}
	return ranges
}

// eachPending visits the deliveries in some ranges that are still pending.
func (m *Metadata) eachPending(ranges map[string]numberRange, visit func(sink string, d plugins.Delivery)) {
	for _, name := range slices.Sorted(maps.Keys(ranges)) {
		for _, d := range m.sink(name).Pending {
			if d.Number <= ranges[name].last {
				visit(name, d)
			}
		}
	}
}

func (m *Metadata) copyPending(ranges map[string]numberRange) (record store.Record) {
	m.eachPending(ranges, func(sink string, d plugins.Delivery) {
		copied := plugins.Delivery{Number: d.Number}
		for _, part := range d.Payload {
			copied.Payload = append(copied.Payload, bytes.Clone(part))
		}
		record = AppendDelivery(record, sink, copied)
	})
	return record
}

func (m *Metadata) pendingBytes(ranges map[string]numberRange) (size int) {
	m.eachPending(ranges, func(_ string, d plugins.Delivery) {
		for _, part := range d.Payload {
			size += len(part)
		}
	})
	return size
}

// outstanding is store.Checkpoint's, for the deliveries that were pending at the seal.
func (l *Log) outstanding(ranges map[string]numberRange) (record store.Record, leavesOut bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	hasWaited := false
	timer := time.AfterFunc(deliveryPatience, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		hasWaited = true
		l.appended.Broadcast()
	})
	defer timer.Stop()
	for !hasWaited && l.metadata.pendingBytes(ranges) >= leastAwaitedBytes {
		l.appended.Wait()
	}
	for name, r := range ranges {
		leavesOut = leavesOut || l.metadata.sink(name).Delivered >= r.first
	}
	return l.metadata.copyPending(ranges), leavesOut
}
