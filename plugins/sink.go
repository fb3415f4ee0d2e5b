package plugins

import (
	"context"
	"io"
	"iter"
	"log/slog"
	"time"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

// Sink is a configured sink that has opened nothing yet. It is also either a
// StreamSink or a ReportSink.
type Sink interface {
	// Bind is called while the topology is checked, once for each stream that
	// writes to the sink. An error says why these fields cannot be written.
	Bind(tuple.Schema) (Encoder, error)
}

// Encoder appends tuples to dst in the form that the sink will be handed after
// the commit. The results of several calls are joined. It leaves out a tuple that
// the destination would refuse, calls reject for it, and stops if that gives an
// error. It is called from many goroutines at once.
type Encoder func(dst []byte, tuples *tuple.Chunk, reject func(row int, cause error) error) ([]byte, error)

// KeyedSink is a StreamSink that takes `key`, and so `delete` too.
type KeyedSink interface {
	StreamSink
	// BindDeletions is called after Bind if the sink has `delete`, or must be brought in line after
	// an edit, which may be in another run than the delivery. Its encoder is given
	// the tuples whose keys are to be removed. The results of the two encoders are
	// joined in the order of the tuples.
	BindDeletions(tuple.Schema) (Encoder, error)
}

// ComputingSink is a Sink whose definition has expressions of a tuple's fields. The chunks
// that its encoders are given have, after the fields, a column for each of them.
type ComputingSink interface {
	Sink
	// Expressions returns the parts of the definition that have the shape config.Expression.
	Expressions() []config.Value
}

// StreamSink is handed each batch's output once that batch is durable.
type StreamSink interface {
	Sink
	// Open checks the destination against what the store remembers. If the two
	// cannot be reconciled, its error gives the ways out.
	Open(context.Context, SinkEnv) (SinkWriter, error)
}

// SinkEnv is what a run gives a sink when opening it.
type SinkEnv struct {
	Name string // the sink's first, which a rename with `was` leaves as it is
	// StoreID is random, and changes with `state reset`. With Name and a
	// delivery's number it makes a marker that no other delivery has.
	StoreID string
	// Delivered is the number of the last delivery known to have arrived, or 0,
	// and Receipt is what the writer returned for it.
	Delivered uint64
	Receipt   []byte
	// Buffered is set if a BufferingWriter was not flushed after that delivery.
	Buffered bool
	// BufferBytes, unless it is 0, is the most memory that the sink should hold besides a delivery.
	BufferBytes int
	// Owed holds the pending deliveries after that one, which Deliver is about to be
	// given. A crash may have left some of them at the destination, whole or in part.
	Owed []Delivery
	// Reject, called during Deliver, hands on_error a row that the destination will
	// never take. Nil means to go on without the row; an error is to be returned as it
	// is. Rejecting the same row of a delivery again, after a retry or a crash, makes
	// no second dead letter. Row is any number that tells a delivery's rows apart.
	Reject func(row int, bad *BadRecord) error
	// Confirm is set if the run has a replica, and so may be replaced while it is paused. It then
	// fails. It is called before each Deliver and Flush, and a writer may call it between its own steps.
	// The run that this one replaced may still finish a delivery that is in Owed or came before.
	Confirm func() error
	Stdout  io.Writer
	Log     *slog.Logger
}

// Delivery is one batch's output for one sink.
type Delivery struct {
	Number  uint64   // 1, 2, 3 for each sink
	Payload [][]byte // encoded tuples; each part holds whole ones
}

// SinkWriter is an open StreamSink. One goroutine calls it.
type SinkWriter interface {
	// Deliver makes one delivery durable at the destination, in order of number.
	// It is called again after a Temporary error or a crash, so a sink is exactly
	// once only if it can tell what arrived before. The payload is lent for the call.
	Deliver(context.Context, Delivery) (receipt []byte, err error)
	io.Closer
}

// BufferingWriter is a SinkWriter that makes each delivery durable at once, but shows several
// together, as in one file.
type BufferingWriter interface {
	SinkWriter
	// Due returns when Flush should be called, or the zero time if nothing is buffered.
	Due() time.Time
	// Flush shows all that was delivered. It is also called at the end of a run, and again
	// after a Temporary error, before any other delivery.
	Flush(context.Context) error
}

// IdempotentWriter is a SinkWriter that may be given any number of deliveries again, and writes none
// twice. After a kill, any other is given one again at most, for which each waits until the receipt before it is logged.
type IdempotentWriter interface {
	SinkWriter
	// Idempotent only marks the writer.
	Idempotent()
}

// StagingWriter is a SinkWriter that can keep a payload at the destination, where no reader sees it,
// before its batch commits. The store then logs only a stand-in, so the rows are written once less.
type StagingWriter interface {
	SinkWriter
	// Stage returns nil to have the payload logged. It must not wait, and may be called during any other
	// method or after Close. The commit waits for keep, which makes the payload durable, and whose error
	// stops the run. After a crash, Owed and Deliver have the stand-in as the one part of the payload, and the
	// writer must drop what it kept for deliveries that were never committed. A run with a replica does not call it.
	Stage(Delivery) (standIn []byte, keep func() error)
}

// ReportSink shows one row a key. The engine keeps the rows in its store.
type ReportSink interface {
	Sink
	// Replace atomically makes the destination hold exactly these encoded rows,
	// which are durable and sorted by key. Each part is lent until the next.
	// If ctx has ended once the parts have, some are missing, and the destination
	// must stay as it was. A run that has been replaced by the time that the first part
	// is asked for gets none.
	Replace(ctx context.Context, parts iter.Seq[[]byte]) error
}
