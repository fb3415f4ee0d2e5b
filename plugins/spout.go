package plugins

import (
	"context"
	"io"
	"log/slog"

	"tridentctl/plugins/tuple"
)

// Spout is a configured spout that has opened nothing yet. It is also exactly one
// of BatchSpout, SharedSpout, RichSpout, PartitionedSpout, OpaqueSpout and
// TridentSpout, which picks its executor.
//
// The engine calls a source's methods from one goroutine at a time. They return
// what is at hand and do not wait for input: a source calls SpoutEnv.Wake instead.
type Spout interface {
	Schema() tuple.Schema
}

// SpoutEnv is what a run gives a spout when opening it.
type SpoutEnv struct {
	Name string
	// Needed tells, for each field, whether something reads it. The column of
	// any other field may be left nil.
	Needed []bool
	// SkipsBadRecords is set unless a bad record stops the run.
	SkipsBadRecords bool
	// Drain is set when the run ends as soon as the spout has caught up.
	Drain bool
	// OmitFinished and OmitCaughtUp are set if a Listing may leave out the partitions
	// in that state, so that a batch costs no more for their being many.
	OmitFinished, OmitCaughtUp bool
	// BufferBytes, unless it is 0, is the most that the spout should read ahead of its batches.
	BufferBytes int
	// Confirm is set if the run has a replica, and so may be replaced while it is paused. It then
	// fails. A spout calls it before it changes anything at its source.
	Confirm func() error
	// Wake tells the engine that there may be new input. It never blocks and may
	// be called from any goroutine.
	Wake  func()
	Stdin io.Reader
	Log   *slog.Logger
}

// Position says how far a partition has been read, in a form that only its spout
// understands. It is stored, so later versions of the spout must still read it.
// Nil is the position before anything was read. Nobody changes its bytes.
type Position []byte

// Limit bounds what one call may emit. A call emits at least one record if
// there is one, however large.
type Limit struct {
	Bytes int
	Rows  int // 0 means any number
}

// Progress says whether more input is to be had.
type Progress uint8

// The states of a spout or a partition.
const (
	Ready    Progress = iota // there may be more right now
	CaughtUp                 // none now, but more may come
	Finished                 // none will come in this run
)

// Emission is what a spout or a partition gives one batch.
type Emission struct {
	Pieces []Piece
	// To is the position after the pieces. It commits with the batch, even if there are none.
	To       Position
	Progress Progress
}

// BatchSpout gives out numbered batches.
type BatchSpout interface {
	Spout
	OpenBatches(context.Context, SpoutEnv) (BatchSource, error)
}

// BatchSource is an open BatchSpout. Its tuples come from task 0.
type BatchSource interface {
	// Emit returns batch txid, which starts where the one before it ended. After
	// a failure it is asked for the same batch again.
	Emit(ctx context.Context, txid uint64, from Position, limit Limit) (Emission, error)
	// Ack reports that batch txid is durable. A crash may lose the call.
	Ack(txid uint64)
	io.Closer
}

// TridentSpout coordinates its own batches, and is run without a wrapper.
type TridentSpout interface {
	Spout
	OpenTransactions(context.Context, SpoutEnv) (TridentSource, error)
}

// TridentSource is an open TridentSpout.
type TridentSource interface {
	// Begin decides where batch txid ends; returning from means no input. It is
	// not called again when the batch is retried within the run.
	Begin(ctx context.Context, txid uint64, from Position, limit Limit) (Position, Progress, error)
	// Emit returns one task's share of the tuples between two positions.
	Emit(ctx context.Context, from, to Position, task, tasks int) ([]Piece, error)
	// Success reports that batch txid is durable. A crash may lose the call.
	Success(txid uint64)
	io.Closer
}

// OpaqueSpout reads partitions from a position, but cannot promise the same
// tuples twice. Each tuple is still in exactly one committed batch.
type OpaqueSpout interface {
	Spout
	OpenOpaque(context.Context, SpoutEnv) (OpaqueSource, error)
}

// OpaqueSource is an open OpaqueSpout.
type OpaqueSource interface {
	// Partitions is called before each new batch, with the position that each
	// known partition has reached, batches in flight included. After a failure
	// these move back. The map is lent for the call.
	Partitions(ctx context.Context, positions map[string]Position) (Listing, error)
	// Emit reads one Ready partition of the last listing, from a position.
	Emit(ctx context.Context, partition string, from Position, limit Limit) (Emission, error)
	io.Closer
}

// CommitListener is an OpaqueSource that wants to know which of its positions are durable.
type CommitListener interface {
	// Committed is called for each stored position before the first listing, and then after
	// each commit that moves one. Nil means that the position was forgotten. It must not block.
	Committed(partition string, to Position)
}

// Listing is the partitions that a spout has at one moment.
type Listing struct {
	// Partitions are read in this order until the batch is full. Task i of n
	// owns partitions i, i+n, and so on.
	Partitions []Partition
	// Places is set if partitions are left out, as SpoutEnv allows. It has the index
	// that each one would have in the full listing, which decides its task.
	Places []int
	// Forget names known partitions whose positions are of no more use.
	Forget []string
	// Endless is set if partitions may be added during this run, or if any that
	// have caught up are left out.
	Endless bool
}

// Partition is a part of a spout's input that has an order and a position.
type Partition struct {
	ID       string // stored with the position, so the same in every run
	Name     string // for messages, such as a file's path; the ID stands in if it is empty
	Progress Progress
}

// PartitionedSpout reads partitions and can give any batch again exactly, so a
// txid holds the same tuples after a retry or a crash.
type PartitionedSpout interface {
	Spout
	OpenPartitions(context.Context, SpoutEnv) (PartitionedSource, error)
}

// PartitionedSource is an open PartitionedSpout.
type PartitionedSource interface {
	OpaqueSource
	// Replay returns the tuples that Emit gave when it moved a partition between
	// two positions, maybe in an earlier run, or ErrInputChanged. Partitions has
	// been called at least once before it. It is only called under the settings that
	// Emit had: the spout's options and fields, `batch` and on_error.
	Replay(ctx context.Context, partition string, from, to Position) ([]Piece, error)
}

// RichSpout pushes input that has no position. The engine collects it into
// batches and retries them from memory, so a crash loses what was not yet
// acknowledged unless the sender offers it again.
type RichSpout interface {
	Spout
	OpenRich(context.Context, SpoutEnv, Inbox) (RichSource, error)
}

// RichSource is an open RichSpout. If it is also an http.Handler, it is served
// at /ingest/SPOUT.
type RichSource interface {
	// Run fills the inbox until the input ends or the context does.
	Run(context.Context) error
}

// Inbox is a bounded queue of messages on their way into batches. Its methods
// may be called from any goroutine.
type Inbox interface {
	// Put queues a message, waiting for room. After an error the message is
	// still the caller's.
	Put(context.Context, Message) error
	// Offer queues a message if there is room now, and reports whether it did.
	Offer(Message) bool
}

// Message is input that commits as a whole.
type Message struct {
	Pieces []Piece
	// Done, if set, is called once: with nil when the message is durable, or with
	// the reason why this run will not commit it. It must not block.
	Done func(error)
}

// Backlogged is a source that can tell how much input it has not yet emitted.
//
// Backlog is called a few times a second at most, and never at the same time as the
// source's other methods. It is also called while nothing is being read, as when a
// sink is blocked, so it should measure the input as it is now. It should not wait for
// the network: a source can poll in the background, and return the last answer.
type Backlogged interface {
	Backlog() Backlog
}

// Backlog is unread input, in whichever measure the source knows.
type Backlog struct {
	Bytes   int64
	Records int64
}

// Stalling is a Backlogged source that can tell why it gives no input, for the status page.
// Stall is called after Backlog, and under the same rules.
type Stalling interface {
	Backlogged
	Stall() Stall
}

// Stall is what keeps a source from giving input. It is zero if nothing does.
type Stall struct {
	// Unmatched has the source's paths, if no file matches any of them.
	Unmatched []string
	// Retrying is a failure that the source is retrying by itself.
	Retrying error
}
