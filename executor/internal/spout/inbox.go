package spout

import (
	"context"
	"sync"

	"tridentctl/executor/internal/supervise"
	"tridentctl/plugins"
)

// messageOverhead bounds the number of messages in an inbox, however small they are.
const messageOverhead = 256

// inbox holds about one batch of a rich spout's messages.
type inbox struct {
	capacity int
	wake     func()

	mu       sync.Mutex
	messages []plugins.Message
	bytes    int
	crowded  bool // a message has found no room
	sealed   bool
	room     chan struct{} // closed when messages are taken
}

func newInbox(capacity int, wake func()) *inbox {
	return &inbox{capacity: capacity, wake: wake, room: make(chan struct{})}
}

func messageBytes(m plugins.Message) int {
	size := messageOverhead
	for _, piece := range m.Pieces {
		size += piece.Size()
	}
	return size
}

// messageRows counts one row for a piece that cannot tell.
func messageRows(m plugins.Message) (rows int) {
	for _, piece := range m.Pieces {
		if counted, ok := piece.(interface{ Rows() int }); ok {
			rows += counted.Rows()
		} else {
			rows++
		}
	}
	return rows
}

func (b *inbox) Offer(m plugins.Message) bool {
	room, err := b.tryPut(m)
	return room == nil && err == nil
}

func (b *inbox) Put(ctx context.Context, m plugins.Message) error {
	for {
		room, err := b.tryPut(m)
		if room == nil {
			return err
		}
		select {
		case <-room:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// tryPut returns a channel to wait on if there is no room.
func (b *inbox) tryPut(m plugins.Message) (<-chan struct{}, error) {
	size := messageBytes(m)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.sealed {
		return nil, supervise.ErrStopping
	}
	defer b.wake()
	if len(b.messages) > 0 && b.bytes+size > b.capacity {
		b.crowded = true
		return b.room, nil
	}
	b.messages, b.bytes = append(b.messages, m), b.bytes+size
	return nil, nil
}

// take removes the messages of one batch, and reports whether any are left.
func (b *inbox) take(limit plugins.Limit) (taken []plugins.Message, more bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	n, bytes, rows := 0, 0, 0
	for ; n < len(b.messages); n++ {
		size := messageBytes(b.messages[n])
		rows += messageRows(b.messages[n])
		if n > 0 && (bytes+size > limit.Bytes || limit.Rows > 0 && rows > limit.Rows) {
			break
		}
		bytes += size
	}
	if n == 0 {
		return nil, false
	}
	taken = append(taken, b.messages[:n]...)
	clear(b.messages[:n])
	more = n < len(b.messages) || b.crowded
	b.messages, b.bytes, b.crowded = b.messages[n:], b.bytes-bytes, false
	b.makeRoom()
	return taken, more
}

func (b *inbox) makeRoom() {
	close(b.room)
	b.room = make(chan struct{})
}

func (b *inbox) isCrowded() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.crowded
}

// seal refuses further messages.
func (b *inbox) seal() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sealed = true
	b.makeRoom()
}
