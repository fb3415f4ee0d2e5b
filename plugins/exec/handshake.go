package exec

import (
	"encoding/json"
	"strconv"
)

// A program is shown a Storm topology of three components: upstream, itself and
// downstream. Task ids start at 1, since 0 means no task in an emit.
const (
	upstream, downstream         = "upstream", "downstream"
	upstreamTask, downstreamTask = 1, 2
	firstOwnTask                 = 3
)

// role is a program's place in the topology.
type role struct {
	name        string
	task, tasks int
	input       []string // the names of a function's input fields
}

type setup struct {
	Conf    map[string]json.RawMessage `json:"conf"`
	PIDDir  string                     `json:"pidDir"`
	Context topologyContext            `json:"context"`
}

type topologyContext struct {
	Task           int                            `json:"taskid"`
	Component      string                         `json:"componentid"`
	Components     map[string]string              `json:"task->component"`
	Streams        []string                       `json:"streams"`
	OutputFields   map[string][]string            `json:"stream->outputfields"`
	TargetGrouping map[string]map[string]grouping `json:"stream->target->grouping"`
	SourceGrouping map[string]map[string]grouping `json:"source->stream->grouping"`
	SourceFields   map[string]map[string][]string `json:"source->stream->fields"`
}

type grouping struct {
	Type string `json:"type"`
}

func handshake(p *program, r role, pidDir string) ([]byte, error) {
	unknown := grouping{"NONE"}
	c := topologyContext{
		Task: firstOwnTask + r.task, Component: r.name,
		Components:     map[string]string{strconv.Itoa(downstreamTask): downstream},
		Streams:        []string{p.stream},
		OutputFields:   map[string][]string{p.stream: p.fields.Schema().Names()},
		TargetGrouping: map[string]map[string]grouping{p.stream: {downstream: unknown}},
		SourceGrouping: map[string]map[string]grouping{},
		SourceFields:   map[string]map[string][]string{},
	}
	for task := range r.tasks {
		c.Components[strconv.Itoa(firstOwnTask+task)] = r.name
	}
	if r.input != nil {
		c.Components[strconv.Itoa(upstreamTask)] = upstream
		c.SourceGrouping[upstream] = map[string]grouping{defaultStream: unknown}
		c.SourceFields[upstream] = map[string][]string{defaultStream: r.input}
	}
	text, err := json.Marshal(setup{Conf: p.conf, PIDDir: pidDir, Context: c})
	return append(text, messageEnd...), err
}
