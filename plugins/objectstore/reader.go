package objectstore

import (
	"context"
	"io"
	"maps"
	"sync"
)

// rangesAhead is how many ranges are fetched beyond the one that is being read.
const rangesAhead = 2

// Reader is an io.ReaderAt over one version of an object. Reads that follow one another are
// served from large ranges that are fetched ahead, and any other read is one request.
type Reader struct {
	ctx        context.Context
	client     *Client
	object     Object
	rangeBytes int64

	mu     sync.Mutex
	next   int64 // where the last read ended
	ranges map[int64]*fetchedRange
}

type fetchedRange struct {
	done  chan struct{}
	bytes []byte
	err   error
}

// NewReader returns a reader that holds about bufferBytes at most, and works until the context ends.
// With 0 it fetches nothing ahead.
func (c *Client) NewReader(ctx context.Context, o Object, bufferBytes int64) *Reader {
	return &Reader{ctx: ctx, client: c, object: o, rangeBytes: (bufferBytes + rangesAhead) / (1 + rangesAhead), ranges: map[int64]*fetchedRange{}}
}

// Prefetch starts to fetch the first range.
func (r *Reader) Prefetch() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fetch(0)
}

func (r *Reader) fetch(number int64) *fetchedRange {
	start := number * r.rangeBytes
	if r.ranges[number] == nil && start < r.object.Size {
		f := &fetchedRange{done: make(chan struct{}), bytes: make([]byte, min(r.rangeBytes, r.object.Size-start))}
		r.ranges[number] = f
		go func() {
			defer close(f.done)
			f.err = r.client.ReadRange(r.ctx, r.object, f.bytes, start)
		}()
	}
	return r.ranges[number]
}

// ReadAt implements io.ReaderAt.
func (r *Reader) ReadAt(p []byte, offset int64) (n int, err error) {
	if left := max(0, r.object.Size-offset); int64(len(p)) > left {
		p, err = p[:left], io.EOF
	}
	for n < len(p) {
		read, readErr := r.readSome(p[n:], offset+int64(n))
		if readErr != nil {
			return n, readErr
		}
		n += read
	}
	return n, err
}

func (r *Reader) readSome(p []byte, offset int64) (int, error) {
	f := r.rangeFor(offset, int64(len(p)))
	if f == nil {
		return len(p), r.client.ReadRange(r.ctx, r.object, p, offset)
	}
	if <-f.done; f.err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		clear(r.ranges) // so that the next read asks again
		return 0, f.err
	}
	return copy(p, f.bytes[offset%r.rangeBytes:]), nil
}

// rangeFor returns the range in which a read starts, or nil if the read should be a request of its own.
func (r *Reader) rangeFor(offset, length int64) *fetchedRange {
	if r.rangeBytes == 0 {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	number, follows := offset/r.rangeBytes, offset == r.next
	if !follows && r.ranges[number] == nil && r.object.Size > r.rangeBytes {
		r.next = offset + length
		return nil
	}
	r.next = min(offset+length, (number+1)*r.rangeBytes)
	if follows && offset > 0 {
		maps.DeleteFunc(r.ranges, func(other int64, _ *fetchedRange) bool { return other < number || other > number+rangesAhead })
		for ahead := range int64(rangesAhead) {
			r.fetch(number + 1 + ahead)
		}
	}
	return r.fetch(number)
}
