package replication

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

const (
	statusInterval = 500 * time.Millisecond
	goodbyeTime    = time.Second
)

// receiver is the goroutine that owns a stream's connection.
type receiver struct {
	Options
	stream  *Stream
	conn    *pgconn.PgConn
	decoder *decoder
	// Until the log has been read to alignAt, some tables are behind others, and all
	// transactions are gathered into one.
	alignAt  LSN
	received LSN
	heard    time.Time // when the server last sent anything
}

func newReceiver(s *Stream, conn *pgconn.PgConn, options Options, alignAt LSN) *receiver {
	return &receiver{Options: options, stream: s, conn: conn, decoder: newDecoder(options.Tables), alignAt: alignAt, heard: time.Now()}
}

func (r *receiver) run(ctx context.Context, from LSN) {
	interrupt := context.AfterFunc(ctx, func() { _ = r.conn.Conn().SetReadDeadline(time.Now()) })
	r.advance(from)
	err := r.tick(ctx)
	for err == nil {
		err = r.receive(ctx)
	}
	interrupt()
	r.decoder.pending.release()
	r.hangUp()
	r.stream.end(err)
	r.Wake()
}

// receive handles one message. A read deadline, rather than a context for each
// message, marks the time for the next status update.
func (r *receiver) receive(ctx context.Context) error {
	message, err := r.conn.ReceiveMessage(context.Background())
	if pgconn.Timeout(err) {
		return r.tick(ctx)
	} else if err != nil {
		return err
	}
	r.heard = time.Now()
	switch message := message.(type) {
	case *pgproto3.CopyData:
		if err := r.handle(message.Data); err != nil {
			return err
		}
		return r.awaitRoom(ctx)
	case *pgproto3.ErrorResponse:
		return pgconn.ErrorResponseToPgError(message)
	case *pgproto3.CopyDone, *pgproto3.CommandComplete:
		return fmt.Errorf("the server ended replication: %w", io.EOF)
	}
	return nil
}

func (r *receiver) handle(data []byte) error {
	switch {
	case len(data) == 0:
	case data[0] == pglogrepl.PrimaryKeepaliveMessageByteID:
		keepalive, err := pglogrepl.ParsePrimaryKeepaliveMessage(data[1:])
		if err != nil {
			return err
		}
		if !r.decoder.inTransaction {
			r.advance(keepalive.ServerWALEnd)
		}
		if keepalive.ReplyRequested {
			// A server that is shutting down waits until all that it sent is flushed or, if the
			// reply gives no flush position, received. A commit may be waiting for that very server.
			return r.sendStatus(0, false)
		}
	case data[0] == pglogrepl.XLogDataByteID:
		logged, err := pglogrepl.ParseXLogData(data[1:])
		if err != nil {
			return err
		}
		end, err := r.decoder.decode(logged.WALData)
		r.advance(end)
		return err
	}
	return nil
}

// advance notes that every transaction before an LSN has been decoded.
func (r *receiver) advance(to LSN) {
	before := r.received
	r.received = max(before, to)
	if to <= before || to < r.alignAt {
		return
	}
	t := r.decoder.finish()
	if t != nil && before < r.alignAt {
		t.commit = 0 // so that no bound leaves it out of the first batch
	}
	r.stream.advance(to, t)
	if t != nil || before < r.Target && r.Target <= to {
		r.Wake()
	}
}

// tick sends a status update, whose answer shows that the server is there and how far it has read.
func (r *receiver) tick(ctx context.Context) error {
	if err := r.conn.Conn().SetReadDeadline(time.Now().Add(statusInterval)); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if time.Since(r.heard) > 2*r.Timeout {
		return fmt.Errorf("the server has sent nothing for %v: %w", 2*r.Timeout, os.ErrDeadlineExceeded)
	}
	confirmed := LSN(r.stream.confirmed.Load())
	if r.received > confirmed {
		r.Wake()
	}
	return r.sendStatus(confirmed, true)
}

func (r *receiver) awaitRoom(ctx context.Context) error {
	for start := r.heard; r.stream.isFull(); r.heard = time.Now() {
		select {
		case <-r.stream.taken:
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(statusInterval):
			if !r.Temporary && time.Since(start) > r.Timeout {
				return ErrPaused
			}
			if err := r.sendStatus(LSN(r.stream.confirmed.Load()), false); err != nil {
				return err
			}
		}
	}
	return nil
}

// sendStatus sends a standby status update. A flushed of 0 confirms nothing, which
// pglogrepl cannot send: it would confirm all that was received instead.
func (r *receiver) sendStatus(flushed LSN, wantsReply bool) error {
	epoch := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	data := []byte{pglogrepl.StandbyStatusUpdateByteID}
	for _, n := range []uint64{uint64(r.received), uint64(flushed), uint64(flushed), uint64(time.Since(epoch).Microseconds())} {
		data = binary.BigEndian.AppendUint64(data, n)
	}
	data = append(data, 0)
	if wantsReply {
		data[len(data)-1] = 1
	}
	if err := r.conn.Conn().SetWriteDeadline(time.Now().Add(r.Timeout)); err != nil {
		return err
	}
	r.conn.Frontend().Send(&pgproto3.CopyData{Data: data})
	return r.conn.Frontend().Flush()
}

// hangUp waits briefly for the server to close its end, by when it has taken the
// last confirmation and freed the slot. Errors only mean that it has gone already.
func (r *receiver) hangUp() {
	if r.conn.IsClosed() {
		return
	}
	r.Timeout = goodbyeTime
	_ = r.sendStatus(LSN(r.stream.confirmed.Load()), false)
	r.conn.Frontend().Send(&pgproto3.Terminate{})
	_ = r.conn.Frontend().Flush()
	_ = r.conn.Conn().SetReadDeadline(time.Now().Add(goodbyeTime))
	_, _ = io.Copy(io.Discard, r.conn.Conn())
	_ = r.conn.Close(context.Background())
}
