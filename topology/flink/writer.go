package flink

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/topology"
)

// writer holds a job while it is written.
type writer struct {
	origins     *topology.Origins
	options     Options
	job         *Job
	parallelism int
	onError     topology.ErrorPolicy
	letters     []string // the queries of dead letters

	tables     []*ResultTable
	resultRows map[*ResultTable][]resultQuery

	names     names // of tables and views
	relations map[*topology.Node]relation
	readers   map[*topology.Node][]*topology.Node
	lookups   map[*topology.State]string // the table or view of each
	sinks     map[*topology.Sink]*sinkTable
	sinkOrder []*sinkTable
	states    map[*topology.State]relation // the rows of those that partition_persist writes
	updates   bool                         // some persistent_aggregate is written
	retracts  bool                         // some relation is updating
	// needsMiniBatches is set if a result would be wrong without them.
	needsMiniBatches bool
	// readsWatermark is set if a query asks for the watermark, and has no step that waits for it.
	readsWatermark bool
	groups         []*topology.BatchGroup
	stopped        map[*topology.Node]bool // spouts whose clocks stand still
}

// operation is one node that is being written.
type operation struct {
	*writer
	node      *topology.Node
	key, args config.Value
	in        relation // the first input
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
		o.passOver(programsOf(node.Step)...)
		out := o.write()
		out.updating = out.view != "" && (node.Updating || aggregatedState(node) != nil)
		w.relations[node], w.retracts = out, w.retracts || out.updating
	}
}

func (o *operation) write() relation {
	o.in.closed = o.in.closed.through(o.node.Step)
	switch step := o.node.Step.(type) {
	case *topology.Read:
		return o.read(step.Spout)
	case *topology.Pass:
		return o.in
	case *topology.Repartition:
		return o.repartition(step)
	case *topology.Each:
		return o.each(step)
	case *topology.Map:
		return o.mapFields(step)
	case *topology.Project:
		return o.view(pick(o.in.columns, step.Fields), o.in.view)
	case *topology.Write:
		return o.sink(step)
	case *topology.PartitionPersist:
		return o.in
	case *topology.Filter:
		return o.filter(step)
	case *topology.Changes:
		return o.changes(step)
	}
	for _, input := range o.node.Inputs {
		if state := aggregatedState(input); state != nil {
			return o.refuseAfterVersions(state)
		}
	}
	switch step := o.node.Step.(type) {
	case *topology.Top:
		return o.top(step)
	case *topology.JoinForever:
		return o.joinForever(step)
	case *topology.Explode:
		return o.explode(step)
	case *topology.Merge:
		return o.merge(step)
	case *topology.PersistentAggregate:
		return o.persistentAggregate(step)
	case *topology.Window:
		return o.window(step)
	case *topology.JoinWithin:
		return o.join(step)
	case *topology.Over:
		return o.over(step)
	case *topology.Dedupe:
		return o.dedupe(step)
	case *topology.Lookup:
		return o.lookup(step)
	case *topology.Aggregate:
		return o.aggregate(step)
	case *topology.FirstN:
		return o.firstN(step)
	case *topology.Join:
		return o.refuse("add within, as in within: 5m", "a join without within works on a batch, and Flink has no batches")
	case *topology.Scan:
		return o.refuse("look rows up by key", "a state cannot be scanned on Flink")
	case *topology.AssignWatermark:
		return o.assignWatermark(step)
	case *topology.Peek:
		return o.refuse("remove it, or write to a file sink", "peek cannot log from a Flink cluster")
	default:
		return o.refuse("write it with each, filter and explode, or run it locally between two Kafka topics", "%s runs code that Flink cannot", o.key.Text())
	}
}

func (o *operation) refuse(instead, format string, args ...any) relation {
	refuse(o.key, instead, format, args...)
	return refused(o.node.Schema)
}

func checkName(at config.Value, field string) {
	if field == "" || field == "*" || field == clockName || strings.HasPrefix(field, orderName) || strings.ContainsFunc(field, isUnprintable) {
		refuse(at, "rename it", "Flink cannot have a field called %q", field)
	}
}

// view writes the node's output, and returns it as a relation that is otherwise like the input.
func (o *operation) view(columns []column, from string) relation {
	out, schema := o.in, o.node.Schema
	out.columns = slices.Clone(columns)
	var items []string
	for i, c := range columns {
		if o.node.Inputs[0].Schema.Index(schema[i].Name) < 0 {
			checkName(o.key, schema[i].Name)
		}
		out.columns[i].sql = name(schema[i].Name)
		items = append(items, as(c.sql, out.columns[i].sql))
	}
	if out.clock != "" {
		items = append(items, out.clock)
	}
	items = append(items, out.closed.hidden()...)
	if o.in.view != "" {
		out.view = o.helper(items, from)
	}
	return out
}

// helper writes a view that is named after the operation.
func (o *operation) helper(items []string, from string) string {
	return o.createView(o.node.Stream+"_"+o.key.Text(), fmt.Sprintf("stream %s: %s", o.node.Stream, o.key.Text()), items, from)
}

// taken returns the names that a helper's own columns must avoid.
func (o *operation) taken() names { return namesOf(o.node.Schema, o.node.Inputs[0].Schema) }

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
