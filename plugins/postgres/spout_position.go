package postgres

import (
	"encoding/json"

	"tridentctl/plugins"
	"tridentctl/plugins/postgres/internal/replication"
)

// position says how far a spout has followed its table. It is stored as JSON.
type position struct {
	Slot string `json:"slot"`
	// CreatedSlot is set if a run created a slot that the topology names.
	CreatedSlot bool `json:"created_slot,omitempty"`
	// Server is the system identifier and the timeline, within which an LSN has a meaning.
	Server string `json:"server"`
	// Table is the fingerprint of the table, and Fields the digest of `fields`, as they were at the snapshot.
	Table  string          `json:"table"`
	Fields string          `json:"fields"`
	LSN    replication.LSN `json:"lsn"`
}

// decodePosition returns the zero position for one that is not ours, so the table is loaded afresh.
func decodePosition(stored plugins.Position) position {
	var p position
	if json.Unmarshal(stored, &p) != nil {
		return position{}
	}
	return p
}

func (p position) encode() plugins.Position {
	stored, _ := json.Marshal(p) // never fails for these types
	return stored
}

// whyReload says why the stored rows cannot be brought up to date from the log, or nothing if
// they can. Now has the present slot, server, table and fields. The slot can give the log
// between first and last.
func (p position) whyReload(now position, first, last replication.LSN) string {
	switch {
	case p.Slot != now.Slot:
		return "it is read through another slot"
	case p.Server != now.Server || p.LSN > last:
		return "the server is another one, or was restored or promoted"
	case p.Fields != now.Fields:
		return "the spout's fields have changed"
	case p.Table != now.Table:
		return "the table or its publication has changed"
	case p.LSN < first:
		return "the slot has moved past the stored position"
	}
	return ""
}
