package unittest

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"

	"tridentctl/plugins"
	"tridentctl/topology"
)

// script lets a case's batches out one at a time: each waits until the one before it
// has committed, whichever group that was in.
type script struct {
	batches []batch

	mu        sync.Mutex
	committed int
	wakes     []func()
	rounds    map[*topology.BatchGroup]*round
}

// round is one try at a batch, in which the engine asks each spout of a group once.
// They must all see the same turn, or a commit between two would split a batch.
type round struct {
	turn  int
	asked map[*source]bool
}

func newScript(batches []batch) *script {
	return &script{batches: batches, rounds: map[*topology.BatchGroup]*round{}}
}

func (s *script) onTurn(wake func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wakes = append(s.wakes, wake)
}

func (s *script) turnFor(asker *source) int {
	r := s.rounds[asker.spout.Group]
	if r == nil || r.asked[asker] {
		r = &round{turn: s.committed, asked: map[*source]bool{}}
		s.rounds[asker.spout.Group] = r
	}
	r.asked[asker] = true
	return r.turn
}

// source is one spout's part in a script. Its position is the number of the case's
// batches that lie behind it.
type source struct {
	script *script
	spout  *topology.Spout
	ends   map[uint64]int // the position after each txid
}

func (s *source) Emit(_ context.Context, txid uint64, from plugins.Position, _ plugins.Limit) (plugins.Emission, error) {
	s.script.mu.Lock()
	defer s.script.mu.Unlock()
	batches, turn := s.script.batches, s.script.turnFor(s)
	isOurs := func(b batch) bool { return b.group == s.spout.Group }
	position, _ := binary.Uvarint(from)
	behind := int(position)
	emission := plugins.Emission{To: from, Progress: plugins.CaughtUp}
	if turn >= behind && turn < len(batches) && isOurs(batches[turn]) {
		behind = turn + 1
		s.ends[txid], emission.To = behind, binary.AppendUvarint(nil, uint64(behind))
		if piece := batches[turn].pieces[s.spout]; piece != nil {
			emission.Pieces = []plugins.Piece{piece}
		}
	}
	if !slices.ContainsFunc(batches[behind:], isOurs) {
		emission.Progress = plugins.Finished
	}
	return emission, nil
}

func (s *source) Ack(txid uint64) {
	s.script.mu.Lock()
	defer s.script.mu.Unlock()
	s.script.committed = max(s.script.committed, s.ends[txid])
	for _, wake := range s.script.wakes {
		wake()
	}
}

func (*source) Close() error { return nil }
