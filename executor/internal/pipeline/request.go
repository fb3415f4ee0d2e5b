package pipeline

import (
	"context"
	"errors"
	"fmt"

	"tridentctl/executor/internal/state"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// ErrRequestTooLarge is wrapped by the error of a DRPC request that holds too many tuples.
var ErrRequestTooLarge = errors.New("the query needs more memory than it may have")

// smallRequestBytes is what a request may hold whatever the others do.
const smallRequestBytes = 1 << 20

// Reader shows a DRPC request the states as of one moment. Its methods may be called at the same time.
type Reader interface {
	// LookUp lends find a state to look so many keys up in. It may hold up a commit meanwhile.
	LookUp(s *topology.State, keys int, find func(*state.Keyed) error) error
	// Scan lends visit every row of a state, a chunk at a time.
	Scan(ctx context.Context, s *topology.State, visit func(*tuple.Chunk) error) error
}

// Answer is Prepare and Apply for a DRPC request.
func (r *Run) Answer(request Batch, reader Reader) error {
	r.reader = reader
	defer func() {
		r.reader = nil // it may hold a copy of a state
		held := r.held.Swap(0)
		r.options.Requests.Add(-held)
		r.grown = r.grown || held > smallRequestBytes
	}()
	if err := r.Prepare(request); err != nil {
		return err
	}
	return r.Apply(nil)
}

// HasGrown reports whether a request has left the run with buffers too large to keep for another.
func (r *Run) HasGrown() bool { return r.grown }

// LookUp lends find a state that a stream writes, to look so many keys up in, during Apply.
func (r *Run) LookUp(s *topology.State, keys int, find func(*state.Keyed) error) error {
	if r.IsRequest() {
		return r.reader.LookUp(s, keys, find)
	}
	return find(r.State(s))
}

// ScanState lends visit every row of a state that a stream writes, during Apply.
func (r *Run) ScanState(s *topology.State, visit func(*tuple.Chunk) error) error {
	if r.Batch.Fetch != nil {
		rows, err := r.Batch.Fetch(s, nil)
		if err != nil {
			return err
		}
		return rows.Scan(visit)
	}
	if r.IsRequest() {
		return r.reader.Scan(r.Batch.Context, s, visit)
	}
	return r.State(s).Scan(visit)
}

// IsRequest reports whether the run answers DRPC requests, and so must be told what its operators hold.
func (r *Run) IsRequest() bool { return r.options.Requests != nil }

// Hold records that an operator of a request holds so many more bytes of tuples. It fails if
// the requests under way then hold more than their share.
func (r *Run) Hold(bytes int) error {
	share := r.options.Requests
	share.Add(int64(bytes))
	if r.held.Add(int64(bytes)) <= smallRequestBytes || !share.IsExceeded() {
		return nil
	}
	return fmt.Errorf("%w: the queries under way may hold %d MiB of tuples, which is an eighth of --memory; "+
		"filter or aggregate earlier in the stream, or raise --memory", ErrRequestTooLarge, max(share.Limit(), smallRequestBytes)>>20)
}

// Gauge tells a request of the size of something that one instance holds.
type Gauge struct{ bytes int }

// Set is Run.Hold for the growth since the last call, or since the gauge was zeroed.
func (g *Gauge) Set(r *Run, bytes int) error {
	growth := bytes - g.bytes
	g.bytes = bytes
	return r.Hold(growth)
}
