// Package replication reads whole transactions from a PostgreSQL replication slot,
// through the pgoutput plugin.
package replication

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"tridentctl/plugins"
)

// LSN is a place in the server's log. To have read up to one is to have every
// transaction whose commit record starts before it, and no other.
type LSN = pglogrepl.LSN

// Table is a table whose changes are wanted.
type Table struct {
	Columns []string // those of a change's values
	Key     []string
	// Relations are the ids under which its changes come: its own, or its partitions'.
	Relations []uint32
	// Since is how far it has been read.
	Since LSN
}

// Options says what a Stream reads.
type Options struct {
	Slot, Publication string
	Tables            []Table
	// Temporary is set if the slot ends with the connection.
	Temporary bool
	// Timeout is the connection's wal_sender_timeout.
	Timeout time.Duration
	// Wake is called when there is something new to take. It is called at once for a
	// transaction and on reaching Target, and a little later if the log has only moved on.
	Wake   func()
	Target LSN
}

// ErrPaused ends a stream whose transactions were left waiting for Timeout. Staying
// connected without reading would keep the server from shutting down.
var ErrPaused = errors.New("the replication stream was closed while nothing took from it")

// ReloadError ends a stream at a change that cannot be applied to the rows known so far.
type ReloadError struct {
	Table int // its place in Options.Tables
	Cause string
}

func (e *ReloadError) Error() string { return e.Cause }

// queueBytes is how much may wait to be taken before the stream stops reading.
const queueBytes = 32 << 20

// Stream receives transactions in the background. One goroutine calls its methods.
type Stream struct {
	stop      context.CancelFunc
	aligned   chan struct{} // closed once every table has been read to the same point
	ended     chan struct{}
	taken     chan struct{}
	confirmed atomic.Uint64

	lock    sync.Mutex
	queue   []*transaction
	queued  int // bytes
	reached LSN
	err     error
}

// Start takes over a replication connection, unless it fails. It returns once all the tables
// have been read to the same point, so the first Take brings those that were behind level.
func Start(ctx context.Context, conn *pgconn.PgConn, options Options) (*Stream, error) {
	var since []LSN
	for _, table := range options.Tables {
		since = append(since, table.Since)
	}
	publication := pgx.Identifier{options.Publication}.Sanitize() //nolint:misspell // pgx's name
	starting, cancel := context.WithTimeout(ctx, options.Timeout)
	defer cancel()
	err := pglogrepl.StartReplication(starting, conn, `"`+options.Slot+`"`, slices.Min(since), pglogrepl.StartReplicationOptions{
		PluginArgs: []string{"proto_version '1'", fmt.Sprintf("publication_names '%s'", strings.ReplaceAll(publication, "'", "''"))},
	})
	if err != nil {
		return nil, err
	}
	s := &Stream{aligned: make(chan struct{}), ended: make(chan struct{}), taken: make(chan struct{}, 1)}
	running, stop := context.WithCancel(context.Background())
	s.stop = stop
	go newReceiver(s, conn, options, slices.Max(since)).run(running, slices.Min(since))
	select {
	case <-s.aligned:
		return s, nil
	case <-s.ended:
		if s.reached != 0 {
			return s, nil // Take gives the error
		}
		err = s.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	s.Close()
	return nil, err
}

// Batch is some whole transactions.
type Batch struct {
	Blocks [][]*Block // for each table, in order; the taker releases them
	Bytes  int
	End    LSN  // how far the log has been read with them
	More   bool // set if others wait
}

// Release frees all the blocks.
func (b Batch) Release() {
	for _, block := range slices.Concat(b.Blocks...) {
		block.Release()
	}
}

// Take returns the waiting transactions that committed before an LSN, up to a limit
// that the last may pass. Once none wait, it returns the error that ended the stream.
func (s *Stream) Take(limit plugins.Limit, before LSN) (Batch, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if len(s.queue) == 0 {
		return Batch{End: s.reached}, s.err
	}
	batch := Batch{Blocks: make([][]*Block, len(s.queue[0].blocks)), End: s.reached}
	count, rows := 0, 0
	for _, t := range s.queue {
		full := count > 0 && (batch.Bytes >= limit.Bytes || limit.Rows > 0 && rows >= limit.Rows)
		if full || t.commit >= before {
			batch.End = t.commit
			break
		}
		for i, blocks := range t.blocks {
			batch.Blocks[i] = appendBlocks(batch.Blocks[i], blocks)
		}
		count, rows, batch.Bytes = count+1, rows+t.rows, batch.Bytes+t.bytes
	}
	clear(s.queue[:count])
	s.queue, s.queued = s.queue[count:], s.queued-batch.Bytes
	batch.More = len(s.queue) > 0 || s.err != nil
	select {
	case s.taken <- struct{}{}:
	default:
	}
	return batch, nil
}

// Confirm lets the server discard its log up to an LSN.
func (s *Stream) Confirm(lsn LSN) { s.confirmed.Store(uint64(lsn)) }

// Close sends the last confirmation and disconnects.
func (s *Stream) Close() {
	s.stop()
	<-s.ended
	for _, t := range s.queue {
		t.release()
	}
	s.queue = nil
}

// advance notes that the log has been read up to an LSN, with a transaction or nil.
func (s *Stream) advance(to LSN, t *transaction) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.reached == 0 {
		close(s.aligned)
	}
	s.reached = to
	if t != nil {
		s.queue, s.queued = append(s.queue, t), s.queued+t.bytes
	}
}

func (s *Stream) isFull() bool {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.queued >= queueBytes
}

func (s *Stream) end(err error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.err = err
	close(s.ended)
}
