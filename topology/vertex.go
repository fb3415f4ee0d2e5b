package topology

import (
	"slices"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

// planner carries a topology through the passes that Load lists.
type planner struct {
	*spec
	vertices  []*vertex // in order of creation
	streamIDs int       // how many have been given out
	spoutList []*vertex
	functions map[string]config.Value // where each DRPC function is declared
	groups    []*batchGroup
	bolts     []*bolt
}

type role uint8

const (
	processorRole role = iota
	spoutRole
	partitionRole
	staticRole
)

// vertex is a Node with what only the planner needs.
type vertex struct {
	*Node
	index    int // in order of creation
	role     role
	streamID int
	inputs   []*vertex
	name     string     // for bolt ids
	origin   *origin    // nil if no YAML asked for the node
	commits  bool       // a C in the planning tables
	state    *stateSpec // that it holds or queries
	stateAt  config.Value
	hint     config.Value
	times    []EventTime // among its output's fields, in their order
	// timesHidden is set if a mistake upstream may have hidden an event time.
	timesHidden bool

	spout    *spoutSpec
	grouping Grouping // of a partition
	fields   []string // of a partition by fields

	group *batchGroup
	bolt  *bolt
}

// origin is the source or operation that some vertices were lowered from.
type origin struct {
	label string
	last  *vertex // the processor that carries the step
}

// addVertex gives a vertex its number, and its stream id unless it is a partition.
func (p *planner) addVertex(role role, step Step, schema tuple.Schema, inputs ...*vertex) *vertex {
	v := &vertex{Node: &Node{Step: step, Schema: slices.Clip(schema)}, index: len(p.vertices), role: role, inputs: inputs}
	if role == partitionRole {
		v.streamID = inputs[0].streamID
	} else {
		v.streamID = p.streamIDs
		p.streamIDs++
	}
	if len(inputs) > 0 {
		v.group, v.Stream, v.Where = inputs[0].group, inputs[0].Stream, inputs[0].Where
	}
	v.carryTimes()
	p.vertices = append(p.vertices, v)
	return v
}

func (p *planner) addPass(after *vertex) *vertex {
	return p.addVertex(processorRole, &Pass{}, after.Schema, after)
}

// addPartition adds a partition after a vertex that is not one.
func (p *planner) addPartition(after *vertex, grouping Grouping, fields []int) *vertex {
	v := p.addVertex(partitionRole, &Repartition{Grouping: grouping, Fields: fields}, after.Schema, after)
	v.grouping, v.fields = grouping, after.Schema.Pick(fields).Names()
	return v
}

func (p *planner) addSpout(s *spoutSpec, schema tuple.Schema) *vertex {
	v := p.addVertex(spoutRole, &Read{Spout: s.spout}, schema)
	v.spout, v.hint, s.vertex, s.spout.Node = s, s.def.Get("parallelism"), v, v.Node
	if w := s.spout.Watermark; w != nil {
		v.times = []EventTime{w.EventTime}
	}
	v.timesHidden = s.spout.Watermark == nil && (s.spout.Plugin == nil || s.def.Get("watermark").IsSet() || !s.def.Get("watermark").IsValid())
	p.spoutList = append(p.spoutList, v)
	return v
}
