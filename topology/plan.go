package topology

import (
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/internal/logical"
)

// Plan is a checked topology, laid out as Trident would lay it out.
type Plan struct {
	Name    string
	Batch   BatchSettings
	OnError ErrorPolicy
	Groups  []*BatchGroup
	Spouts  []*Spout
	Bolts   []*Bolt
	States  []*State // those that a stream writes or queries, in file order
	Sinks   []*Sink  // those that a stream or on_error writes to, in file order
	// Declarations has the spouts, states, streams and sinks that are used, each kind in file order.
	Declarations []Declaration
	// Partial is set if an unset variable left some fields, steps or plugins unknown.
	// Such a plan can be rendered, but not run or queried.
	Partial bool

	aggregates map[string]plugins.AggregateType
}

func (p *Plan) nodes() (nodes []*Node) {
	for _, g := range p.Groups {
		nodes = append(nodes, g.Nodes...)
	}
	return nodes
}

// BatchSettings says how input is cut into batches.
type BatchSettings struct {
	MaxBytes int
	Interval time.Duration // the least time between batches that are not full
	Pending  int           // batches in flight
}

// ErrorPolicy says what a bad record or a failed expression does.
type ErrorPolicy struct {
	Skip bool // go on without it; also set with dead letters
	// DeadLetters, if set, writes tuples of DeadLetterSchema.
	DeadLetters *Write
}

// DeadLetterSchema is the fields of a dead letter.
var DeadLetterSchema = tuple.Schema{
	{Name: "error", Type: tuple.String},
	{Name: "where", Type: tuple.String},
	{Name: "record", Type: tuple.String},
}

// GroupKind says where a batch group's batches come from.
type GroupKind string

// The kinds of batch group.
const (
	BatchKind  GroupKind = "batch"
	DRPCKind   GroupKind = "drpc"
	StaticKind GroupKind = "static"
)

// BatchGroup is a connected component of the graph: the nodes that share batches.
type BatchGroup struct {
	ID     string
	Kind   GroupKind
	Spouts []*Spout
	// Nodes has each node after its inputs, and after the writer of a state that
	// it queries, if that is in this group.
	Nodes []*Node
}

// Spout is a source of batches.
type Spout struct {
	ID        string // spout0, spout1, ...
	Name      string // the user's name for it, or the DRPC function
	Stream    string // s0, s1, ...
	Kind      SpoutKind
	Plugin    plugins.Spout // nil for DRPC
	BatchSize int           // the most rows a partition gives one batch; 0 for any number
	Watermark *Watermark    // or nil
	// FeedsWatermark is set if the operation `watermark` is downstream, and so must know of all partitions.
	FeedsWatermark bool
	Parallelism    int
	Node           *Node
	Group          *BatchGroup
	// Settings is a digest of all the spout's keys but its parallelism. Input that was
	// assigned to a txid under other settings is not replayed.
	Settings string
	// RowSettings is a digest of only the keys that may decide which rows the input gives.
	RowSettings string
}

// Updating reports whether the spout gives changes to a table, instead of appended tuples.
func (s *Spout) Updating() bool {
	plugin, canChange := s.Plugin.(plugins.ChangeSpout)
	return canChange && plugin.EmitsChanges()
}

// Watermark says how a spout's event time advances.
type Watermark struct {
	EventTime
	Delay    time.Duration
	Idle     time.Duration // 0 if a silent partition always counts
	MaxAhead time.Duration // 0 if any time is allowed
}

// SpoutKind picks a spout's executor.
type SpoutKind string

// The kinds of spout.
const (
	BatchSpout       SpoutKind = "batch"
	RichSpout        SpoutKind = "rich"
	PartitionedSpout SpoutKind = "partitioned"
	OpaqueSpout      SpoutKind = "opaque"
	TridentSpout     SpoutKind = "trident"
	DRPCSpout        SpoutKind = "drpc"
	UnknownSpout     SpoutKind = "unknown" // only in a partial plan
)

// Bolt is a set of nodes that share their tasks.
type Bolt struct {
	ID          string
	Parallelism int
	Groups      []*BatchGroup // those that it has nodes of
	Commits     []*BatchGroup
	Inputs      []BoltInput
	Operations  []string // the YAML operations in it, for people to read
}

// BoltInput is a stream that a bolt reads.
type BoltInput struct {
	From     string // a spout's or bolt's id
	Stream   string
	Grouping Grouping
	Fields   []string
	Group    *BatchGroup
	Updating bool
}

// Grouping says which task of a bolt gets a tuple.
type Grouping string

// The groupings.
const (
	ByFields       = Grouping(logical.ByFields)
	Shuffle        = Grouping(logical.Shuffle)
	LocalOrShuffle = Grouping(logical.LocalOrShuffle)
	Global         = Grouping(logical.Global)
	BatchGlobal    = Grouping(logical.BatchGlobal)
	Broadcast      = Grouping(logical.Broadcast)
	Identity       = Grouping(logical.Identity)
)

// State is a named state. Its rows are the key's fields, then the value's.
type State struct {
	Name   string
	Key    tuple.Schema
	Values tuple.Schema
	Plugin plugins.State // set if the state is read-only
	Writer *Node         // set otherwise; its step is a *PersistentAggregate or *PartitionPersist
	TTL    time.Duration
	// ChangesRead is set if a stream starts with the state's changes.
	ChangesRead bool
	// Queried is set if a DRPC stream reads the state.
	Queried bool
}

func (s *State) id() ID { return ID{Kind: "state", Name: s.Name} }

// Sink is a named sink.
type Sink struct {
	Name   string
	Plugin plugins.Sink
}

// Node is a vertex of Trident's graph: a spout, a processor or a partition.
type Node struct {
	Step   Step
	Inputs []*Node
	Schema tuple.Schema // of its output
	// Needed tells, for each output field, whether a later node reads it.
	Needed []bool
	// Tasks is the parallelism of the node's spout or bolt. For a partition it is 0:
	// each reader has its own.
	Tasks int
	// Stream is the user's name for the stream that the node was made for.
	Stream string
	// Where places the node in errors and dead letters, as in
	// `stream "totals", each (topology.yaml:14)`.
	Where string

	// ID is zero for a node that only Trident's layout needs.
	ID ID
	// Stored describes what the node keeps from batch to batch, or is nil. The writers
	// of a state or of a report describe its rows.
	Stored *Stored
	// Updating is set if rows of the output can be withdrawn. Otherwise it is append-only.
	Updating bool
	// Lineage is a digest of all that decides the output's rows, back to spouts and to the
	// states that append-only streams write. It is empty if the plan has no updating
	// stream and no JoinForever.
	Lineage string
	// Versions is set if the output is append-only, but holds each successive version of
	// the rows of a state. It is the node that writes that state.
	Versions *Node
	// Key tells the current rows of the output apart. It is nil if no such fields are known.
	Key *UniqueKey

	operation string // see spellOperation
}

type (
	// ID identifies a part of a topology by the user's names, so edits elsewhere leave it as it is.
	ID = logical.ID
	// Stored is the id and the signature under which something is stored. Stored bytes are
	// refused under a signature with another text.
	Stored = logical.Stored
	// UniqueKey is fields in which no two current rows agree.
	UniqueKey = logical.Key
)
