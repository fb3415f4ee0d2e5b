package pipeline

import (
	"fmt"
	"sync/atomic"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// rejects applies on_error, and counts each instance's rows.
type rejects struct {
	skip   bool
	sink   *topology.Write
	counts []*Counts
	rows   PerInstance[*[]BadRow]
	sample atomic.Pointer[string] // why one of the batch's rows was rejected
}

// deadLetters encodes one instance's dead letters.
type deadLetters struct {
	letter  *tuple.Chunk
	encoded *Buffer
}

func newRejects(p *Program) *rejects {
	r := &rejects{skip: p.policy.Skip}
	if !p.isDRPC { // a query commits nothing
		r.sink = p.policy.DeadLetters
	}
	return r
}

func (r *rejects) open(inst *Instance) {
	inst.Counts = new(Counts)
	r.counts = append(r.counts, inst.Counts)
	r.rows.Add(inst, &inst.badRows)
	if r.sink != nil {
		inst.letters = &deadLetters{letter: tuple.NewChunk(topology.DeadLetterSchema)}
		inst.letters.encoded = inst.Run.addBuffer(r.sink.Sink, [3]int{deadLetterOutput, 0, inst.order})
	}
}

func (r *rejects) reset() {
	for _, counts := range r.counts {
		*counts = Counts{}
	}
	for _, rows := range r.rows.Values {
		*rows = nil
	}
	r.sample.Store(nil)
}

// RejectedSample returns the place and cause of one row that on_error dealt with, if any.
func (r *Run) RejectedSample() (string, bool) {
	if sample := r.rejects.sample.Load(); sample != nil {
		return *sample, true
	}
	return "", false
}

// Reject deals with a bad record, and returns nil if the batch goes on without it.
// Its dead letter gives where as the place.
func (inst *Instance) Reject(bad *plugins.BadRecord, where string) error {
	r := inst.Run.rejects
	if !r.skip {
		cause := fmt.Errorf("%w\nto go on without it, set on_error to skip, or to a sink for dead letters", bad.Cause)
		return &plugins.BadRecord{Where: bad.Where, Cause: cause, Record: bad.Record}
	}
	inst.Counts.Rejected++
	if inst.Counts.Rejected == 1 {
		r.sample.CompareAndSwap(nil, new(bad.Error()))
	}
	if len(inst.badRows) < RecentBadRows {
		inst.badRows = append(inst.badRows, NewBadRow(where, bad.Cause.Error(), bad.Record))
	}
	if r.sink == nil {
		return nil
	}
	letter := inst.letters.letter
	letter.Reset()
	letter.Len = 1
	for i, text := range []string{bad.Cause.Error(), where, bad.Record} {
		letter.Columns[i].AppendText([]byte(text))
	}
	var err error
	inst.letters.encoded.Bytes, err = r.sink.Encode(inst.letters.encoded.Bytes, letter, func(_ int, cause error) error {
		return fmt.Errorf("sink %q cannot take the dead letter for %w: %w", r.sink.Sink.Name, bad, cause)
	})
	return err
}

// RejectRow deals with a tuple that a node cannot handle. The chunk has the given fields, and
// may have the hidden columns after them. A withdrawal is dropped in silence, since its
// row was rejected in the same way when it was added.
func (inst *Instance) RejectRow(n *Node, fields tuple.Schema, chunk *tuple.Chunk, row int, cause error) error {
	if len(chunk.Columns) > len(fields) && WeightsOf(chunk) != nil && WeightsOf(chunk).Ints[row] == Withdrawn {
		return nil
	}
	if inst.Run.isQuiet(n) {
		return nil
	}
	record := string(chunk.FormatObject(nil, fields, row))
	return inst.Reject(&plugins.BadRecord{Where: n.Where, Cause: cause, Record: record}, n.Where)
}
