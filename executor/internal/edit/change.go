package edit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/topology"
)

// definitionPrefix starts the name of the signature that tells whether a spout, state, stream or sink has been edited.
const definitionPrefix = "definition of "

// Status is what a run makes of a spout, state, stream or sink.
type Status string

// The statuses.
const (
	Kept       Status = "kept"
	Renamed    Status = "renamed"
	New        Status = "new"
	LeftBehind Status = "left behind" // the store has it, and the topology does not
	Refused    Status = "refused"
)

// Change compares a spout, state, stream or sink with what the store has of it.
type Change struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Status Status `json:"status"`
	Was    string `json:"was,omitempty"` // the name that it takes over from
	// Edited is set if a spout has other settings, a stream has other operations, or a state or a sink
	// gets its rows from other operations.
	Edited bool `json:"edited,omitempty"`
	// Recomputed is set if what it stores of an updating stream is worked out again, so that it misses nothing.
	Recomputed bool `json:"recomputed,omitempty"`
	// Converted is set if the rows of a state or a report are rewritten for other aggregates.
	Converted bool     `json:"converted,omitempty"`
	Missed    []Missed `json:"missed,omitempty"` // of one that is new
	Warnings  []string `json:"warnings,omitempty"`
	Refusals  []string `json:"refusals,omitempty"`
}

// Missed is the input of one spout that earlier runs have read.
type Missed struct {
	Spout   string `json:"spout"`
	Batches uint64 `json:"batches"`
}

func (c *Change) id() topology.ID { return topology.ID{Kind: c.Kind, Name: c.Name} }

func (c *Change) noteRecomputed() { c.Recomputed, c.Missed = true, nil }

func streamID(name string) topology.ID { return topology.ID{Kind: "stream", Name: name} }

// changeOf returns the change of a declaration, or adds that of something left behind.
func (c *checker) changeOf(id topology.ID) *Change {
	if c.byID[id] == nil {
		c.byID[id] = &Change{Kind: id.Kind, Name: id.Name, Status: LeftBehind}
		c.changes = append(c.changes, c.byID[id])
	}
	return c.byID[id]
}

func (c *checker) warnf(id topology.ID, format string, arguments ...any) {
	change := c.changeOf(id)
	change.Warnings = append(change.Warnings, fmt.Sprintf(format, arguments...))
}

func (c *checker) refuse(id topology.ID, cause error) {
	change := c.changeOf(id)
	if slices.Contains(change.Refusals, cause.Error()) { // several groups may write one report
		return
	}
	change.Status, change.Refusals, c.refusals = Refused, append(change.Refusals, cause.Error()), append(c.refusals, cause)
}

// listChanges starts a change for each declaration, and then for all else that the store has.
func (c *checker) listChanges() {
	c.findNodes()
	defined := map[topology.ID]bool{} // by the last topology that ran
	for name, s := range c.stored {
		if s.InUse && strings.HasPrefix(name, definitionPrefix) {
			defined[checkpoint.OwnerOf(name)] = true
		}
	}
	c.byID = map[topology.ID]*Change{}
	for _, d := range c.plan.Declarations {
		change, stored := c.changeOf(d.ID), c.stored[definitionPrefix+d.ID.String()]
		change.Edited = stored.InUse && stored.Text != c.definitions[d.ID]
		switch from, isRenamed := c.renames.From[d.ID]; {
		case !stored.InUse && !c.renames.Holders[d.ID] && (len(defined) > 0 || !c.seemsOld(d.ID)):
			change.Status, change.Missed = New, c.missedBy(d.ID)
		case isRenamed:
			change.Status, change.Was = Renamed, from
		default:
			change.Status = Kept
		}
		if c.renames.Conflicts[d.ID] {
			c.refuse(d.ID, conflictError(d))
		}
	}
	maps.Copy(defined, c.renames.Holders)
	for _, id := range slices.SortedFunc(maps.Keys(defined), checkpoint.CompareIDs) {
		c.changeOf(id)
	}
}

func (c *checker) findNodes() {
	c.nodes, c.groupOf = map[topology.ID][]*topology.Node{}, map[topology.ID]*Group{}
	for _, g := range c.groups {
		for _, n := range g.Plan.Nodes {
			ids := []topology.ID{streamID(n.Stream)}
			switch step := n.Step.(type) {
			case *topology.Read:
				ids[0] = checkpoint.SpoutID(step.Spout.Name)
			case *topology.Write:
				ids = append(ids, checkpoint.SinkID(step.Sink.Name))
			case *topology.PersistentAggregate, *topology.PartitionPersist:
				ids = append(ids, n.Stored.ID)
			}
			for _, id := range ids {
				c.nodes[id], c.groupOf[id] = append(c.nodes[id], n), g
			}
		}
	}
}

// seemsOld guesses whether the last topology had something that holds nothing. It is for a store of
// format version 1, which has no definitions.
func (c *checker) seemsOld(id topology.ID) bool {
	if id.Kind == "spout" || len(c.renames.Holders) == 0 {
		return false
	}
	return !slices.ContainsFunc(c.nodes[id], func(n *topology.Node) bool {
		return n.Stored != nil && checkpoint.OwnerOf(n.Stored.ID.String()) == id && !c.stored[n.Stored.ID.String()].InUse
	})
}

// missedBy returns the input that has been read upstream of something new.
func (c *checker) missedBy(id topology.ID) (missed []Missed) {
	if len(c.renames.Holders) == 0 {
		return nil
	}
	upstream := upstreamOf(slices.DeleteFunc(slices.Clone(c.nodes[id]), func(n *topology.Node) bool { return n.Updating })...)
	for _, s := range c.plan.Spouts {
		if upstream[s.Node] && c.log.Txid(s.Name) > 0 {
			missed = append(missed, Missed{s.Name, c.log.Txid(s.Name)})
		}
	}
	return missed
}
