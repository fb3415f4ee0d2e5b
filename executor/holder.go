package executor

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// holder is something with contents in the store: a state or a report, which have
// rows, or a node's memory.
type holder struct {
	name      string // its key in the store, made of the user's names
	owner     string // what to rename to start it afresh
	signature string

	layout *state.Layout
	rows   *state.Keyed

	holding *state.Descriptor
	memory  state.Table
}

func stateHolder(state *topology.State) *holder {
	values := describeFields(state.Values)
	if step, aggregates := state.Writer.Step.(*topology.PersistentAggregate); aggregates {
		values = describeCalls(step.Calls)
	}
	return &holder{
		name: `state "` + state.Name + `"`, owner: "state", layout: pipeline.StateLayout(state),
		signature: fmt.Sprintf("key [%s] and values [%s]", describeFields(state.Key), values),
	}
}

func reportHolder(w reportWriter) *holder {
	layout, _ := pipeline.ReportLayout(w.fields, w.step.Key)
	return &holder{
		name: `sink "` + w.step.Sink.Name + `"`, owner: "sink", layout: layout,
		signature: fmt.Sprintf("key [%s] and values [%s]", describeFields(layout.Key), describeFields(layout.Values)),
	}
}

func memoryHolder(holding *state.Descriptor) *holder {
	owner, _, _ := strings.Cut(holding.Name, " ")
	return &holder{name: holding.Name, owner: owner, signature: holding.Signature, holding: holding}
}

func describeFields(fields tuple.Schema) string {
	described := make([]string, len(fields))
	for i, field := range fields {
		described[i] = field.Name + ": " + field.Type.String()
	}
	return strings.Join(described, ", ")
}

func describeCalls(calls []topology.Call) string {
	described := make([]string, len(calls))
	for i, call := range calls {
		described[i] = call.Signature
		for _, argument := range call.Arguments {
			described[i] += " " + argument.Type().String()
		}
	}
	return strings.Join(described, ", ")
}

// empty drops the contents.
func (h *holder) empty() {
	if h.holding != nil {
		h.memory = h.holding.New()
	} else {
		h.rows = state.NewKeyed(h.layout)
	}
}

func (h *holder) estimateBytes() int64 {
	if h.memory != nil {
		return h.memory.EstimateBytes()
	}
	return h.rows.EstimateBytes()
}

func (h *holder) snapshot(workers int) ([][]byte, error) {
	if h.memory != nil {
		return h.memory.Snapshot(), nil
	}
	parts := make([][]byte, state.Shards)
	return parts, inParallel(workers, func(worker int) error {
		for shard := worker; shard < state.Shards; shard += workers {
			parts[shard] = h.rows.Encode(shard)
		}
		return nil
	})
}

// changedError refuses contents that were stored under another signature.
type changedError struct {
	holder *holder
	stored string
}

func (e changedError) Error() string {
	h, afresh := e.holder, "which then starts empty"
	if h.owner == "stream" {
		afresh = "whose operations then all start empty"
	}
	return fmt.Sprintf("%s was stored with %s, but the topology now has %s\nundo the change; or rename the %s, %s; or %s",
		h.name, e.stored, h.signature, h.owner, afresh, resetAdvice)
}

// reportWriter is a step that writes to a report, and the fields that it writes.
type reportWriter struct {
	step   *topology.Write
	fields tuple.Schema
}

// reportWriters returns the first writer of each report. All others agree with it.
func reportWriters(plan *topology.Plan) []reportWriter {
	var writers []reportWriter
	for _, group := range plan.Groups {
		for _, node := range group.Nodes {
			step, writes := node.Step.(*topology.Write)
			if !writes {
				continue
			}
			_, isReport := step.Sink.Plugin.(plugins.ReportSink)
			if isReport && !slices.ContainsFunc(writers, func(w reportWriter) bool { return w.step.Sink == step.Sink }) {
				writers = append(writers, reportWriter{step, node.Schema})
			}
		}
	}
	return writers
}

// contents is all the holders of a run. It is the pipeline.States of its batches.
type contents struct {
	all      []*holder
	states   map[*topology.State]*holder
	reports  map[*topology.Sink]*holder
	memories map[*state.Descriptor]*holder
	// dormant has the stored parts of holders that the topology has no longer, so
	// that they are there if it has them again.
	dormant map[string][][]byte
	loaded  map[string]bool // the holders that the store had contents for
}

// newContents returns contents with the plan's states, all empty.
func newContents(plan *topology.Plan) *contents {
	c := &contents{
		states: map[*topology.State]*holder{}, reports: map[*topology.Sink]*holder{},
		memories: map[*state.Descriptor]*holder{}, dormant: map[string][][]byte{}, loaded: map[string]bool{},
	}
	for _, state := range plan.States {
		if state.Writer != nil {
			c.states[state] = c.add(stateHolder(state))
		}
	}
	return c
}

func (c *contents) add(h *holder) *holder {
	h.empty()
	c.all = append(c.all, h)
	return h
}

func (c *contents) empty() {
	for _, h := range c.all {
		h.empty()
	}
	clear(c.dormant)
}

func (c *contents) State(state *topology.State) *state.Keyed         { return c.states[state].rows }
func (c *contents) Report(sink *topology.Sink) *state.Keyed          { return c.reports[sink].rows }
func (c *contents) OperatorState(h *state.Descriptor) state.Table { return c.memories[h].memory }

func (c *contents) changed(change pipeline.Change) *holder {
	if change.State != nil {
		return c.states[change.State]
	}
	return c.reports[change.Sink]
}
