package monitor

import (
	"cmp"
	"fmt"
	"strings"

	"tridentctl/topology"
)

// sideRole is that of a sink for late tuples or dead letters.
const sideRole = "side"

// step is a box in the drawing of a batch group: a node that the user asked for by name.
type step struct {
	Title   string  `json:"title"`
	Detail  string  `json:"detail"`
	Where   string  `json:"where"`
	Role    string  `json:"role"` // "spout", "keeps", sideRole or ""
	Rows    *int64  `json:"rows"` // passed on so far, or taken by a side sink; nil if nothing counts them
	Inputs  []edge  `json:"inputs"`
	Stream  string  `json:"stream"`
	Seconds float64 `json:"seconds"` // that it has been busy

	node *topology.Node // of a late sink, the one that writes to it
	sink *topology.Sink // that it writes to, or nil
}

type edge struct {
	From     int    `json:"from"` // a step's place in its group
	Grouping string `json:"grouping"`
}

// stepsOf turns partitions, and the nodes that only stand for Trident's, into edges.
func stepsOf(group *topology.BatchGroup) (steps []step) {
	outputs := map[*topology.Node][]edge{}
	for _, node := range group.Nodes {
		inputs := node.Inputs
		if _, replies := node.Step.(*topology.Reply); replies {
			inputs = inputs[len(inputs)-1:]
		}
		var edges []edge
		for _, input := range inputs {
			edges = append(edges, outputs[input]...)
		}
		switch s := node.Step.(type) {
		case *topology.Pass:
		case *topology.Repartition:
			for i := range edges {
				edges[i].Grouping = describeGrouping(node, s)
			}
		default:
			steps, edges = append(steps, newStep(node, edges)), []edge{{From: len(steps)}}
		}
		outputs[node] = edges
	}
	return append(steps, lateSinksOf(steps)...)
}

func lateSinksOf(steps []step) (sinks []step) {
	for i, s := range steps {
		var late *topology.Write
		switch does := s.node.Step.(type) {
		case *topology.Window:
			late = does.Late
		case *topology.Over:
			late = does.Late
		case *topology.JoinWithin:
			late = does.Late[0] // both sides have the same sink
		}
		if late != nil {
			sinks = append(sinks, step{
				Title: "late tuples", Detail: "sink " + late.Sink.Name, Where: s.Where, Role: sideRole, Stream: s.Stream,
				Inputs: []edge{{From: i}}, node: s.node, sink: late.Sink,
			})
		}
	}
	return sinks
}

func describeGrouping(node *topology.Node, r *topology.Repartition) string {
	switch r.Grouping {
	case topology.Identity:
		return ""
	case topology.ByFields:
		return "by " + strings.Join(node.Schema.Pick(r.Fields).Names(), ", ")
	default:
		return string(r.Grouping)
	}
}

func newStep(node *topology.Node, inputs []edge) step {
	operation, _, _ := strings.Cut(strings.TrimPrefix(node.Where, fmt.Sprintf("stream %q, ", node.Stream)), " ")
	s := step{Title: operation, Where: node.Where, Inputs: inputs, Stream: node.Stream, node: node}
	var subject string
	switch does := node.Step.(type) {
	case *topology.Read:
		s.Title, s.Role, subject = does.Spout.Name, "spout", string(does.Spout.Kind)+" spout"
	case *topology.Reply:
		s.Title = "reply"
	case *topology.Lookup:
		subject = "state " + does.State.Name
	case *topology.Scan:
		subject = "state " + does.State.Name
	case *topology.PersistentAggregate:
		s.Role, subject = "keeps", "state "+does.State.Name
	case *topology.PartitionPersist:
		s.Role, subject = "keeps", "state "+does.State.Name
	case *topology.Write:
		s.Role, s.sink, subject = "keeps", does.Sink, does.Sink.Name
	}
	s.Detail = cmp.Or(subject, node.Stream)
	return s
}
