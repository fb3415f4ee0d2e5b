package state

import (
	"strings"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// Operator is what a node keeps in the store from batch to batch, such as open
// windows. Only Apply and Load change it, never two at once.
type Operator interface {
	// Load takes a part of a snapshot or of a batch's change, in the order in which
	// they were given out. The bytes are lent for the call.
	Load(stored []byte) error
	// Snapshot returns new parts that make an empty memory equal to this one.
	Snapshot() [][]byte
	// EstimateBytes returns about the size of a snapshot.
	EstimateBytes() int64
	// Due returns the clock time, in Unix nanoseconds, at which a batch is needed
	// even without input, or 0 for never. That batch must move it on.
	Due() int64
	// Waiting reports whether a partition catching up or finishing, or the end of
	// input, could release something. If so, those make a batch even without input.
	Waiting() bool
}

// Descriptor describes a node's memory.
type Descriptor struct {
	// Name is the memory's key in the store, and is shown to users.
	Name string
	// Signature says, in words for users, all that gives the stored bytes their
	// meaning. Bytes stored under another signature are refused.
	Signature string
	New       func() Operator
	Node      *topology.Node
}

// KeyedOperator is a memory of values by key, stored in the parts of keyed/encoding.go.
type KeyedOperator struct {
	*Keyed
	*Loader
}

func NewKeyedOperator(layout *Layout) *KeyedOperator {
	stored := NewKeyed(layout)
	return &KeyedOperator{stored, stored.NewLoader()}
}

func (m *KeyedOperator) Snapshot() (parts [][]byte) {
	for shard := range Shards {
		if part := m.Encode(shard); part != nil {
			parts = append(parts, part)
		}
	}
	return parts
}

func (*KeyedOperator) Due() int64    { return 0 }
func (*KeyedOperator) Waiting() bool { return false }

// FormatFields writes fields for a holding's signature, so its form must not change.
func FormatFields(schema tuple.Schema) string {
	fields := make([]string, len(schema))
	for i, f := range schema {
		fields[i] = f.Name + ": " + f.Type.String()
	}
	return "{" + strings.Join(fields, ", ") + "}"
}
