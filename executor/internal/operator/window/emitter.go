package window

import (
	"fmt"
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/windows"
	"tridentctl/plugins/tuple"
)

// emitter passes closed windows on in one instance.
type emitter struct {
	instance *pipeline.Instance
	node     *pipeline.Node
	keyWidth int
	labels   tuple.Schema
	rows     *tuple.Chunk
	next     pipeline.Consumer

	out   *tuple.Chunk
	tasks pipeline.TaskColumn
	rest  pipeline.View
}

func newEmitter(inst *pipeline.Instance, n *pipeline.Node, spec *windows.Spec) *windows.Output {
	e := &emitter{
		instance: inst, node: n, keyWidth: len(spec.Key), labels: labelsOf(n, spec),
		rows: &tuple.Chunk{Columns: n.NewChunk().Columns[:n.Width()]}, out: n.NewFrame(), next: inst.Output(n),
	}
	copy(e.rows.Columns, tuple.NewChunk(e.labels).Columns)
	return windows.NewOutput(spec, e.rows, e.emit)
}

// emit rejects a window with a result out of range, which could otherwise never close.
func (e *emitter) emit(overflows []windows.Overflow) error {
	n := e.node
	e.out.Len = e.rows.Len
	copy(e.out.Columns, e.rows.Columns)
	if n.TracksTask() {
		e.out.Columns[n.TaskColumn()] = e.tasks.ByKey(e.rows.Columns[:e.keyWidth], e.rows.Len, n.Tasks)
	}
	if len(overflows) == 0 {
		return e.next(e.out)
	}
	rejected := make([]bool, e.rows.Len)
	for _, o := range overflows {
		rejected[o.Row] = true
		if err := rejectOverflow(e.instance, n, e.labels, e.rows, o); err != nil {
			return err
		}
	}
	sound := slices.DeleteFunc(slices.Clone(tuple.Sequence(e.rows.Len)), func(row uint32) bool { return rejected[row] })
	return e.next(e.rest.Of(e.out, sound, nil))
}

// labelsOf returns the fields that tell windows apart: the key's, then any bounds.
func labelsOf(n *pipeline.Node, spec *windows.Spec) tuple.Schema {
	return n.Schema[:n.Width()-len(spec.Calls)]
}

func rejectOverflow(inst *pipeline.Instance, n *pipeline.Node, labels tuple.Schema, rows *tuple.Chunk, o windows.Overflow) error {
	field := n.Schema[o.Field]
	cause := fmt.Errorf("%q overflows %s in the window %s", field.Name, state.DescribeRange(field.Type), rows.FormatObject(nil, labels, o.Row))
	return inst.RejectRow(n, labels, &tuple.Chunk{Columns: rows.Columns[:len(labels)]}, o.Row, cause)
}
