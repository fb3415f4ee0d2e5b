package operator

import (
	"fmt"
	"sync/atomic"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// rejects applies on_error, and counts each lane's rows.
type rejects struct {
	skip    bool
	sink    *topology.Write
	counts  []*Counts
	letters perLane[*buffer]
	sample  atomic.Pointer[string] // why one of the batch's rows was rejected
}

// deadLetters encodes one lane's dead letters.
type deadLetters struct {
	letter  *tuple.Chunk
	encoded buffer
}

func newRejects(p *Program) *rejects {
	r := &rejects{skip: p.policy.Skip}
	if !p.isDRPC { // a query commits nothing
		r.sink = p.policy.DeadLetters
	}
	return r
}

func (r *rejects) open(l *lane) {
	l.counts = new(Counts)
	r.counts = append(r.counts, l.counts)
	if r.sink != nil {
		l.letters = &deadLetters{letter: tuple.NewChunk(topology.DeadLetterSchema)}
		r.letters.add(l, &l.letters.encoded)
	}
}

func (r *rejects) reset() {
	for _, counts := range r.counts {
		*counts = Counts{}
	}
	resetBuffers(r.letters.values)
	r.sample.Store(nil)
}

// RejectedSample returns the place and cause of one row that on_error dealt with, if any.
func (r *Run) RejectedSample() (string, bool) {
	if sample := r.rejects.sample.Load(); sample != nil {
		return *sample, true
	}
	return "", false
}

// reject deals with a bad record, and returns nil if the batch goes on without it.
// Its dead letter gives where as the place.
func (l *lane) reject(bad *plugins.BadRecord, where string) error {
	r := l.run.rejects
	if !r.skip {
		cause := fmt.Errorf("%w\nto go on without it, set on_error to skip, or to a sink for dead letters", bad.Cause)
		return &plugins.BadRecord{Where: bad.Where, Cause: cause, Record: bad.Record}
	}
	if l.counts.Rejected++; l.counts.Rejected == 1 {
		r.sample.CompareAndSwap(nil, new(bad.Error()))
	}
	if r.sink == nil {
		return nil
	}
	letter := l.letters.letter
	letter.Reset()
	letter.Len = 1
	for i, text := range []string{bad.Cause.Error(), where, bad.Record} {
		letter.Columns[i].AppendText([]byte(text))
	}
	var err error
	l.letters.encoded.bytes, err = r.sink.Encode(l.letters.encoded.bytes, letter, func(_ int, cause error) error {
		return fmt.Errorf("sink %q cannot take the dead letter for %w: %w", r.sink.Sink.Name, bad, cause)
	})
	return err
}

// rejectRow deals with a tuple that a node cannot handle. The chunk has the given fields.
func (l *lane) rejectRow(n *node, fields tuple.Schema, chunk *tuple.Chunk, row int, cause error) error {
	record := string(chunk.FormatObject(nil, fields, row))
	return l.reject(&plugins.BadRecord{Where: n.Where, Cause: cause, Record: record}, n.Where)
}
