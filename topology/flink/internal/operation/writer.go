// Package operation walks a plan, and writes each of its nodes as views on those before.
package operation

import (
	"slices"

	"tridentctl/topology"
	"tridentctl/topology/flink/internal/connector"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/results"
	"tridentctl/topology/flink/internal/script"
)

// writer holds a job while it is written.
type writer struct {
	*script.Script
	origins *topology.Origins
	sources connector.Sources
	groups  []*topology.BatchGroup
	onError topology.ErrorPolicy
	letters []string // the queries of dead letters

	results    *results.Writer
	resultsURL string // or empty

	relations map[*topology.Node]relation.Relation
	readers   map[*topology.Node][]*topology.Node
	lookups   map[*topology.State]string // the table or view of each
	sinks     map[*topology.Sink][]sinkTable
	states    map[*topology.State]relation.Relation // the rows of those that partition_persist writes
	stopped   map[*topology.Node]bool               // spouts whose clocks stand still
}

// WritePlan returns a plan's script, and the tables that it fills in the database of results, if it is given one.
func WritePlan(plan *topology.Plan, origins *topology.Origins, inputs connector.Sources, resultsURL string) (*script.Script, []*results.Table) {
	inputs.SkipsBad, inputs.Parallelism = plan.OnError.Skip, greatestParallelism(plan)
	w := &writer{
		Script: script.New(inputs.Parallelism), origins: origins, sources: inputs, onError: plan.OnError,
		results: results.NewWriter(plan, origins), resultsURL: resultsURL,
		relations: map[*topology.Node]relation.Relation{}, readers: map[*topology.Node][]*topology.Node{}, lookups: map[*topology.State]string{},
		sinks: map[*topology.Sink][]sinkTable{}, states: map[*topology.State]relation.Relation{},
	}
	w.groups = w.planLookups(plan.Groups)
	for _, group := range w.groups {
		w.writeGroup(group)
	}
	w.writeDeadLetters()
	w.writeResults(plan)
	w.checkVisible(plan)
	noteRenames(plan, origins)
	if resultsURL == "" {
		return w.Script, nil
	}
	return w.Script, w.results.Tables
}

func noteRenames(plan *topology.Plan, origins *topology.Origins) {
	for _, d := range plan.Declarations {
		if d.Was != "" {
			report.Note(origins.Was[d.ID], "a job that is submitted again starts from nothing, and its sinks get all their rows again",
				"on Flink, `was` takes nothing over, since a job there has no state folder")
		}
	}
}

// greatestParallelism is the whole job's, since Flink SQL has one for all its steps.
func greatestParallelism(plan *topology.Plan) int {
	greatest := 1
	for _, spout := range plan.Spouts {
		greatest = max(greatest, spout.Parallelism)
	}
	for _, bolt := range plan.Bolts {
		greatest = max(greatest, bolt.Parallelism)
	}
	return greatest
}

func (w *writer) writeGroup(group *topology.BatchGroup) {
	if group.Kind != topology.BatchKind {
		return // DRPC calls are answered beside the job, from its tables of results
	}
	for _, node := range group.Nodes {
		for _, input := range node.Inputs {
			w.readers[input] = append(w.readers[input], node)
		}
	}
	for _, node := range group.Nodes {
		o := w.operationAt(node)
		o.stopInlining(programsOf(node.Step)...)
		o.passOver(programsOf(node.Step)...)
		out := o.write()
		out.Updating = out.View != "" && (node.Updating || aggregatedState(node) != nil)
		w.relations[node], w.Retracts = out, w.Retracts || out.Updating
	}
}

// reaches reports whether a step that is wanted comes at or after a node.
func (w *writer) reaches(from *topology.Node, wanted func(topology.Step) bool) bool {
	seen := map[*topology.Node]bool{from: true}
	for queue := []*topology.Node{from}; len(queue) > 0; queue = queue[1:] {
		if wanted(queue[0].Step) {
			return true
		}
		for _, reader := range w.readers[queue[0]] {
			if !seen[reader] {
				seen[reader], queue = true, append(queue, reader)
			}
		}
	}
	return false
}

// leadsTo reports whether a step that is wanted comes after the operation.
func (o *operation) leadsTo(wanted func(topology.Step) bool) bool {
	return slices.ContainsFunc(o.readers[o.node], func(n *topology.Node) bool { return o.reaches(n, wanted) })
}

// isFinite reports whether all that feeds a node is files that are read to their end.
func (w *writer) isFinite(node *topology.Node) bool {
	isNode := func(step topology.Step) bool { return step == node.Step }
	for from := range w.readers {
		if read, reads := from.Step.(*topology.Read); reads && !w.ends(read.Spout) && w.reaches(from, isNode) {
			return false
		}
	}
	return true
}

// ends reports whether a spout reads files to their end.
func (w *writer) ends(spout *topology.Spout) bool {
	def := w.origins.Spouts[spout.Name].Value
	return def.Get("type").Text() == "file" && !def.Get("follow").Bool()
}
