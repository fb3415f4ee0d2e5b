package operator

import (
	"fmt"
	"reflect"
	"strings"

	"tridentctl/executor/internal/keyed"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// Memory is what a node keeps in the store from batch to batch, such as open
// windows. Only Apply and Load change it, never two at once.
type Memory interface {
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

// Holding describes a node's memory.
type Holding struct {
	// Name is the memory's key in the store, and is shown to users.
	Name string
	// Signature says, in words for users, all that gives the stored bytes their
	// meaning. Bytes stored under another signature are refused.
	Signature string
	New       func() Memory
	Node      *topology.Node
}

// MemoryChange is what a batch did to a memory.
type MemoryChange struct {
	Holding *Holding
	Parts   [][]byte
}

// rememberer is an operator whose node has a holding.
type rememberer interface {
	// memoryChange returns, after Apply, the parts that repeat the batch's change when
	// loaded. They must stay as they are until the next Prepare.
	memoryChange() [][]byte
}

// holdingOf returns the description of a node's memory, or nil if it has none.
func holdingOf(n *node) *Holding {
	switch step := n.Step.(type) {
	case *topology.Read:
		return spoutHolding(step.Spout)
	case *topology.Window:
		return windowHolding(n, step)
	case *topology.Over:
		return overHolding(n, step)
	case *topology.Dedupe:
		return dedupeHolding(n, step)
	case *topology.JoinWithin:
		return joinWithinHolding(n, step)
	}
	return nil
}

// holdingName names a node's memory after its stream and operation, so that it
// survives edits elsewhere in the topology.
func (n *node) holdingName(operation string) string {
	name := `stream "` + n.Stream + `", ` + operation
	if n.earlierAlike > 0 {
		name += fmt.Sprintf(" %d", n.earlierAlike+1)
	}
	return name
}

// countAlike counts the nodes that have the same stream and kind of step as n.
func countAlike(nodes []*node, n *node) (count int) {
	for _, other := range nodes {
		if other.Stream == n.Stream && reflect.TypeOf(other.Step) == reflect.TypeOf(n.Step) {
			count++
		}
	}
	return count
}

// Holdings returns the memories that the program needs.
func (p *Program) Holdings() []*Holding {
	var holdings []*Holding
	for _, n := range p.nodes {
		if n.holding != nil {
			holdings = append(holdings, n.holding)
		}
	}
	return holdings
}

// MemoryChanges returns what Apply did to memories. It is for runs that are Stored.
func (r *Run) MemoryChanges() []MemoryChange {
	var changes []MemoryChange
	for i, op := range r.operators {
		if m, remembers := op.(rememberer); remembers && r.program.nodes[i].holding != nil {
			changes = append(changes, MemoryChange{r.program.nodes[i].holding, m.memoryChange()})
		}
	}
	return changes
}

// keyMemory is a memory of values by key, stored in the parts of keyed/encoding.go.
type keyMemory struct {
	*keyed.State
	*keyed.Loader
}

func newKeyMemory(layout *keyed.Layout) *keyMemory {
	state := keyed.NewState(layout)
	return &keyMemory{state, state.NewLoader()}
}

func (m *keyMemory) Snapshot() (parts [][]byte) {
	for shard := range keyed.Shards {
		if part := m.Encode(shard); part != nil {
			parts = append(parts, part)
		}
	}
	return parts
}

func (*keyMemory) Due() int64    { return 0 }
func (*keyMemory) Waiting() bool { return false }

// spellFields writes fields for a holding's signature, so its form must not change.
func spellFields(schema tuple.Schema) string {
	fields := make([]string, len(schema))
	for i, f := range schema {
		fields[i] = f.Name + ": " + f.Type.String()
	}
	return "{" + strings.Join(fields, ", ") + "}"
}
