package operation

import (
	"fmt"
	"slices"

	"tridentctl/plugins/config"
	"tridentctl/topology"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

// operation is one node that is being written.
type operation struct {
	*writer
	node      *topology.Node
	key, args config.Value
	in        relation.Relation // the first input
}

// operationAt returns the operation of a node whose inputs have been written.
func (w *writer) operationAt(node *topology.Node) *operation {
	origin := w.origins.Nodes[node]
	o := &operation{writer: w, node: node, key: origin.Key, args: origin.Value}
	if len(node.Inputs) > 0 {
		o.in = w.relations[node.Inputs[0]]
	}
	return o
}

func (o *operation) write() relation.Relation {
	o.in.Closed = o.in.Closed.Through(o.node.Step)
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
		return o.view(relation.Pick(o.in.Columns, step.Fields), o.in.View)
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

func (o *operation) refuse(instead, format string, args ...any) relation.Relation {
	report.Refuse(o.key, instead, format, args...)
	return relation.Refused(o.node.Schema)
}

// view writes the node's output, and returns it as a relation that is otherwise like the input.
func (o *operation) view(columns []relation.Column, from string) relation.Relation {
	out, schema := o.in, o.node.Schema
	out.Columns = slices.Clone(columns)
	var items []string
	for i, c := range columns {
		if o.node.Inputs[0].Schema.Index(schema[i].Name) < 0 {
			relation.CheckName(o.key, schema[i].Name)
		}
		out.Columns[i].SQL, out.Columns[i].Inlined = sql.Name(schema[i].Name), c.Inlined+sql.Size(c.SQL)
		items = append(items, sql.As(c.SQL, out.Columns[i].SQL))
	}
	if out.Clock != "" {
		items = append(items, out.Clock)
	}
	items = append(items, out.Closed.Hidden()...)
	if o.in.View != "" {
		out.View = o.helper(items, from)
	}
	return out
}

// helper writes a view that is named after the operation.
func (o *operation) helper(items []string, from string) string {
	return o.CreateView(o.node.Stream+"_"+o.key.Text(), fmt.Sprintf("stream %s: %s", o.node.Stream, o.key.Text()), items, from)
}

// where writes a view of the rows that meet a condition.
func (o *operation) where(view, condition string) string {
	return o.helper([]string{"*"}, view+"\nWHERE "+condition)
}

// withArrival writes a view with one more column, by which Flink can take rows in the order that they come.
func (o *operation) withArrival(view, column string) string {
	return o.helper([]string{"*", sql.As("PROCTIME()", column)}, view)
}

// taken returns the names that a helper's own columns must avoid.
func (o *operation) taken() sql.Names { return sql.NamesOf(o.node.Schema, o.node.Inputs[0].Schema) }
