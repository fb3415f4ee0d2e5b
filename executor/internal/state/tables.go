package state

import (
	"slices"

	"tridentctl/plugins/tuple"
)

// Tagged is a table whose parts can be told from others' by their first byte.
type Tagged interface {
	Table
	Owns(tag byte) bool
}

// Tables is several tables that are stored under one name.
type Tables []Tagged

// Load implements Table.
func (tables Tables) Load(part []byte) error {
	for _, t := range tables {
		if len(part) > 0 && t.Owns(part[0]) {
			return t.Load(part)
		}
	}
	return tuple.ErrMalformed
}

// Snapshot implements Table.
func (tables Tables) Snapshot() (parts [][]byte) {
	for _, t := range tables {
		parts = append(parts, t.Snapshot()...)
	}
	return parts
}

// EstimateBytes implements Table.
func (tables Tables) EstimateBytes() (size int64) {
	for _, t := range tables {
		size += t.EstimateBytes()
	}
	return size
}

// Flush implements Table.
func (tables Tables) Flush(log *Changelog) {
	for _, t := range tables {
		t.Flush(log)
	}
}

// Due implements Table.
func (tables Tables) Due() (earliest int64) {
	for _, t := range tables {
		earliest = Earlier(earliest, t.Due())
	}
	return earliest
}

// Waiting implements Table.
func (tables Tables) Waiting() bool { return slices.ContainsFunc(tables, Tagged.Waiting) }
