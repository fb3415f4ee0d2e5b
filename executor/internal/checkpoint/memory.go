package checkpoint

import (
	"crypto/rand"
	"slices"
	"sync"

	"tridentctl/executor/internal/store"
)

// MemoryRecords stands in for the store in a run that has no state folder.
type MemoryRecords struct {
	id    string
	keeps bool

	mu      sync.Mutex
	records []store.Record
	bytes   int64
}

// NewMemoryRecords returns an empty log. It drops its records unless keeps is set, which
// is for a run that may have to roll a batch back.
func NewMemoryRecords(keeps bool) *MemoryRecords {
	return &MemoryRecords{id: rand.Text(), keeps: keeps}
}

// Append implements Records.
func (m *MemoryRecords) Append(record store.Record) *store.Commit {
	if !m.keeps {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	record = slices.Clone(record)
	for i := range record {
		record[i].Data = slices.Clone(record[i].Data)
		m.bytes += int64(len(record[i].Data))
	}
	m.records = append(m.records, record)
	return nil
}

// AppendUnsynced implements Records.
func (m *MemoryRecords) AppendUnsynced(record store.Record) *store.Commit { return m.Append(record) }

// Replay implements Records.
func (m *MemoryRecords) Replay(visit func(store.Record) error) error {
	m.mu.Lock()
	records := m.records
	m.mu.Unlock()
	for _, record := range records {
		if err := visit(record); err != nil {
			return err
		}
	}
	return nil
}

// LogBytes implements Records.
func (m *MemoryRecords) LogBytes() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.bytes
}

// Compact implements Records.
func (m *MemoryRecords) Compact(snapshot []store.Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.records, m.bytes = snapshot, 0
}

// ID implements Records.
func (m *MemoryRecords) ID() string { return m.id }

// Compacting implements Records.
func (*MemoryRecords) Compacting() bool { return false }

// AwaitCompaction implements Records.
func (*MemoryRecords) AwaitCompaction() error { return nil }

// Close implements Records.
func (*MemoryRecords) Close() error { return nil }
