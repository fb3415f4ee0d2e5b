package operation

import (
	"fmt"
	"slices"

	"tridentctl/topology"
	"tridentctl/topology/flink/internal/connector"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/results"
)

const addResults = "give run or export --results postgres://…, which writes it to a table"

// resultSink writes a report or a stdout sink to its table. It is false for any other sink.
func (o *operation) resultSink(step *topology.Write) bool {
	t := o.results.TableOf(step.Sink, o.node.Schema)
	if t == nil {
		return false
	}
	what, instead := "what is printed", "; or write to a file, kafka or postgres sink"
	if !t.Counted {
		what, instead = fmt.Sprintf("the report %q", step.Sink.Name), "; or use a postgres or kafka sink with this key"
	}
	switch {
	case o.resultsURL == "" && o.sources.IsOnlyChecked():
		report.Note(o.args, addResults, "on Flink, %s needs --results", what)
	case o.resultsURL == "":
		report.Refuse(o.args, addResults+instead, "on Flink, %s would be lost", what)
	case t.Counted && o.in.Updating:
		report.Note(o.args, howToRead(t), "on Flink, the table %s has the current rows, where a local run prints each change", t.Table)
	default:
		report.Note(o.args, howToRead(t), "on Flink, %s is in the table %s", what, t.Table)
	}
	rows := o.in
	if !t.Counted {
		if o.results.IsFilled(t) {
			report.Refuse(o.args, "declare a sink for each stream", "on Flink, only one stream can write a report")
		}
		rows = o.lastOfEachKey(step.Key, step.Delete, what, o.origins.Sinks[step.Sink.Name].Value.Get("delete"))
		rows.Columns = relation.Pick(rows.Columns, slices.Concat(step.Key, results.OtherFields(len(rows.Columns), step.Key)))
	} else if rows.Updating {
		t.Withdraws = true // an earlier version of a row, if nothing else
	}
	o.results.AddRows(t, rows, o.args)
	return true
}

func howToRead(t *results.Table) string {
	return fmt.Sprintf("state dump FILE %s --results URL prints it", t.Name)
}

// writeResults gives the job its tables of results, once all streams have been written.
func (w *writer) writeResults(plan *topology.Plan) {
	if w.resultsURL == "" {
		return
	}
	database, err := connector.ParseDatabase(w.resultsURL)
	if err != nil {
		report.Refuse(w.origins.Root.Get("streams"), "", "--results: %v", err)
	}
	if plan.Name == "topology" && len(w.results.Tables) > 0 {
		report.Note(w.origins.Root.Get("streams"), "give it a name of its own", "any other topology without a name would replace this one's tables of results")
	}
	for _, state := range plan.States {
		if state.Writer != nil {
			w.results.AddState(state, w.stateRows(state), w.origins.Nodes[state.Writer].Key)
		}
	}
	w.results.Fill(w.Script, database)
}

// checkVisible tells of results that nobody could see, since nothing can read Flink's keyed state.
func (w *writer) checkVisible(plan *topology.Plan) {
	tell := report.Warn
	switch {
	case w.sources.IsOnlyChecked():
		tell = report.Note
	case len(plan.Sinks) == 0:
		tell = report.Refuse
	}
	for _, state := range plan.States {
		if state.Writer == nil {
			continue
		}
		w.checkTTL(plan, state)
		hasSink := w.reaches(state.Writer, func(s topology.Step) bool { _, writes := s.(*topology.Write); return writes })
		switch at := w.origins.Nodes[state.Writer].Key; {
		case w.resultsURL != "":
		case !hasSink:
			tell(at, addResults+"; or follow it with a postgres or kafka sink that has the same key", "on Flink, nothing shows state %q without --results", state.Name)
		case isAskedFor(plan, state):
			report.Note(at, addResults, "on Flink, DRPC calls cannot read state %q without --results", state.Name)
		}
	}
	hasStreams := slices.ContainsFunc(plan.Groups, func(g *topology.BatchGroup) bool { return g.Kind == topology.BatchKind })
	if hasStreams && len(plan.Sinks) == 0 && len(w.results.Tables) == 0 {
		report.Refuse(w.origins.Root.Get("streams").Entries()[0].Key, "end a stream with a sink or a state", "this topology has no results")
	}
}

// isAskedFor reports whether a DRPC stream reads a state.
func isAskedFor(plan *topology.Plan, state *topology.State) bool {
	return slices.ContainsFunc(plan.Groups, func(g *topology.BatchGroup) bool { return g.Kind == topology.DRPCKind && reads(g, state) })
}

// reads reports whether a group looks rows up in a state, or scans it.
func reads(g *topology.BatchGroup, state *topology.State) bool {
	return slices.ContainsFunc(g.Nodes, func(n *topology.Node) bool {
		lookup, looksUp := n.Step.(*topology.Lookup)
		scan, scans := n.Step.(*topology.Scan)
		return looksUp && lookup.State == state || scans && scan.State == state
	})
}
