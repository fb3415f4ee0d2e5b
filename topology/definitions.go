package topology

import (
	"fmt"
	"slices"

	"tridentctl/topology/internal/logical"
)

// Definitions returns a digest for each of the plan's declarations, which tells whether it has
// been edited. That of a spout covers its settings, that of a stream its own operations, and that of a
// state or a sink all the operations upstream. Unlike a lineage, it does not depend on the
// positions of fields. StoredName is as for Lineages.
func (p *Plan) Definitions(storedName func(ID) string) map[ID]string {
	parts, upstream := map[ID][]string{}, map[*Node]string{}
	for _, n := range p.nodes() {
		own := n.operation
		if step, isNamed := n.Step.(namedStep); isNamed {
			own += storedName(step.named())
		}
		var inputs []string
		for _, in := range n.Inputs {
			inputs = append(inputs, upstream[in])
		}
		var id ID
		var part string
		switch step := n.Step.(type) {
		case *Read:
			id, part = step.named(), step.Spout.Settings
		case *Write:
			id, part = ID{Kind: "sink", Name: step.Sink.Name}, digest(inputs...)
		case *PersistentAggregate:
			id, part = n.Stored.ID, digest(inputs...)
		case *PartitionPersist:
			id, part = n.Stored.ID, digest(append(inputs, fmt.Sprint(step.Delete))...)
		}
		parts[id] = append(parts[id], part)
		if own == "" && len(inputs) > 0 {
			upstream[n] = inputs[len(inputs)-1]
			continue
		}
		upstream[n] = digest(append(inputs, own)...)
		if stream := (ID{Kind: "stream", Name: n.Stream}); len(inputs) > 0 {
			parts[stream] = append(parts[stream], own)
		}
	}
	definitions := map[ID]string{}
	for _, d := range p.Declarations {
		slices.Sort(parts[d.ID]) // The order of streams does not count.
		definitions[d.ID] = digest(parts[d.ID]...)
	}
	return definitions
}

// spellOperation says what a node does to tuples, without the names of spouts, states, streams
// and sinks. It is empty if the node changes no value and drops no tuple.
func spellOperation(n *node) string {
	text := n.ID.Operation
	switch step := n.planned.Step.(type) {
	case *Pass, *Repartition, *Peek, *Write, *PartitionPersist, *Project, *Reply, *Read:
		return ""
	case *Filter:
		text += fmt.Sprint(step.Condition)
	case *Map:
		text += fmt.Sprint(n.Schema.Names(), step.Fields)
	case *Each:
		for _, field := range step.Fields {
			text += fmt.Sprintln(n.Schema[field.Target].Name, field.Value)
		}
	case *PersistentAggregate:
		text += fmt.Sprint(n.Schema.Names(), spellCalls(step.Calls))
	default:
		text += n.Span.Value.Digest("state", "streams", "late")
	}
	for _, in := range n.Inputs {
		if in.Grouping == logical.ByFields {
			text += fmt.Sprint(in.From.Schema.Pick(in.Fields).Names())
		}
	}
	return text
}
