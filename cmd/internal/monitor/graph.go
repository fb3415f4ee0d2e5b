package monitor

import (
	"cmp"
	"fmt"
	"strings"

	"tridentctl/topology"
)

// step is a box in the drawing of a batch group: a node that the user asked for by name.
type step struct {
	Title  string `json:"title"`
	Detail string `json:"detail"`
	Where  string `json:"where"`
	Role   string `json:"role"` // "spout", "keeps" or ""
	Rows   *int64 `json:"rows"` // passed on so far; nil if nothing counts them
	Inputs []edge `json:"inputs"`

	node *topology.Node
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
	return steps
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
	s := step{Title: operation, Where: node.Where, Inputs: inputs, node: node}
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
		s.Role, subject = "keeps", does.Sink.Name
	}
	s.Detail = cmp.Or(subject, node.Stream)
	return s
}
