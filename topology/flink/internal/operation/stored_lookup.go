package operation

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/flink/internal/aggregate"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

// A batch group that queries another's state starts once that group has caught up. If that group reads only files
// that do not grow, every lookup therefore sees the state's final rows. On Flink, those files get a clock
// that stands still, so that one window gathers the rows when the files end, and lookups wait for it.

// stoppedClock is after the one version of a table, so that the state's writer can look rows up too.
const stoppedClock = "TIMESTAMP '1600-02-01 00:00:00.000'"

func wholeDay(view, clock string) string {
	return fmt.Sprintf("TABLE(TUMBLE(TABLE %s, DESCRIPTOR(%s), INTERVAL '1' DAY))", view, clock)
}

// queriedStates returns the states that a group looks rows up in, and that some stream writes.
func queriedStates(group *topology.BatchGroup) (states []*topology.State) {
	for _, node := range group.Nodes {
		if lookup, ok := node.Step.(*topology.Lookup); ok && lookup.State.Writer != nil && group.Kind == topology.BatchKind {
			states = append(states, lookup.State)
		}
	}
	return states
}

// planLookups finds the spouts whose clocks must stand still, and returns the groups with theirs first.
func (w *writer) planLookups(groups []*topology.BatchGroup) []*topology.BatchGroup {
	w.stopped = map[*topology.Node]bool{}
	var queried, others []*topology.BatchGroup
	for _, group := range groups {
		for _, state := range queriedStates(group) {
			if spouts, isFinal := w.finalSources(state); isFinal && !slices.Contains(group.Nodes, state.Writer) {
				for _, spout := range spouts {
					w.stopped[spout] = true
				}
			}
		}
	}
	for _, group := range groups {
		if slices.ContainsFunc(group.Nodes, func(node *topology.Node) bool { return w.stopped[node] }) {
			queried = append(queried, group)
		} else {
			others = append(others, group)
		}
	}
	return append(queried, others...)
}

// finalSources returns the nodes of the spouts that feed a state, if they end and their clocks reach its writer.
func (w *writer) finalSources(state *topology.State) (spouts []*topology.Node, isFinal bool) {
	seen := map[*topology.Node]bool{}
	for queue := slices.Clone(state.Writer.Inputs); len(queue) > 0; queue = queue[1:] {
		node := queue[0]
		if seen[node] {
			continue
		}
		seen[node], queue = true, append(queue, node.Inputs...)
		switch step := node.Step.(type) {
		case *topology.Read:
			if !w.ends(step.Spout) || step.Spout.Watermark != nil || step.Spout.FeedsWatermark {
				return nil, false
			}
			spouts = append(spouts, node)
		case *topology.Lookup:
			if step.State.Writer != nil {
				return nil, false
			}
		case *topology.Pass, *topology.Repartition, *topology.Each, *topology.Map, *topology.Project, *topology.Filter,
			*topology.Explode, *topology.Merge, *topology.Dedupe, *topology.Write, *topology.PartitionPersist:
		default:
			return nil, false
		}
	}
	return spouts, true
}

// lookUpInStored is lookUpInFile for the final rows of a state that another batch group writes.
func (o *operation) lookUpInStored(state *topology.State, key []relation.Column) (from string, found []string) {
	const instead = "join with a stream that starts with changes: %s, within: forever; or keep the rows in PostgreSQL and look them up there"
	group := o.groups[slices.IndexFunc(o.groups, func(g *topology.BatchGroup) bool { return slices.Contains(g.Nodes, o.node) })]
	_, isFinal := o.finalSources(state)
	var problem string
	switch {
	case slices.Contains(group.Nodes, state.Writer):
		problem = "a lookup in state %q sees the writes of its own batch, and Flink has no batches"
	case !isFinal:
		problem = "on Flink, a lookup in state %q needs its rows to come from files without follow or a watermark, through no window, join or other state"
	case slices.ContainsFunc(group.Nodes, func(node *topology.Node) bool { return o.stopped[node] }):
		problem = "on Flink, the streams that look rows up in state %q cannot write a state that others query"
	case len(key) == 0 || slices.ContainsFunc(key, func(c relation.Column) bool { return c.Type.IsList() }):
		problem = "on Flink, a lookup in state %q needs a key, and one without lists"
	}
	if problem != "" {
		report.Refuse(o.key, fmt.Sprintf(instead, state.Name), problem, state.Name)
		return "", nil
	}
	if o.lookups[state] == "" {
		o.lookups[state] = o.versionedState(state)
	}
	if o.lookups[state] == "" {
		return "", nil
	}
	return o.joinVersion(state, []relation.Column{keyWithNils(key)})
}

// keyWithNils spells a key as one string, since in a stored state nil is a key like any other.
func keyWithNils(key []relation.Column) relation.Column {
	var texts []string
	for _, c := range key {
		texts = append(texts, "COALESCE("+aggregate.Sortable(c.AsKey())+", '~')")
	}
	return relation.Column{SQL: "(" + strings.Join(texts, " || ") + ")", Type: tuple.String}
}

// versionedState is versionedFile for a state that a stream writes. It returns "" after a refusal.
func (w *writer) versionedState(state *topology.State) string {
	rows := w.stateRows(state)
	if step, aggregates := state.Writer.Step.(*topology.PersistentAggregate); aggregates && rows.View != "" {
		rows = w.operationAt(state.Writer).finalAggregate(step)
	}
	if rows.View == "" {
		return ""
	}
	key := keyWithNils(rows.Columns[:len(state.Key)])
	return w.versioned(state, []string{key.SQL}, rows.Values(relation.Positions(len(rows.Columns))), rows.Clock, rows.View)
}

// finalAggregate gives each group's row once, when the stopped clock ends.
func (o *operation) finalAggregate(step *topology.PersistentAggregate) relation.Relation {
	columns, input := o.groupedInput(step)
	view := o.helper(append(input.items, o.in.Clock), o.in.View)
	var items []string
	for i, c := range columns {
		columns[i].SQL = sql.Name(fmt.Sprintf("field_%d", i+1))
		items = append(items, sql.As(c.SQL, columns[i].SQL))
	}
	return relation.Relation{Columns: columns, Clock: o.in.Clock, View: o.helper(append(items, sql.As("window_time", o.in.Clock)),
		wholeDay(view, o.in.Clock)+"\nGROUP BY "+strings.Join(input.key, ", ")+", window_start, window_end, window_time")}
}
