package exec

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"tridentctl/plugins"
)

const (
	pieceBytes = 256 << 10
	// linger is how long a tuple waits for others to share its piece.
	linger = 2 * time.Millisecond
	// A program that has nothing is asked again after a pause that doubles.
	shortestPause, longestPause = time.Millisecond, 100 * time.Millisecond
)

// spoutTask talks to one process of a spout. The protocol has one command under way
// at a time, which the program ends with a sync; any number of tuples may await acks.
type spoutTask struct {
	source *source
	child  *child
	ctx    context.Context
	checks <-chan time.Time

	piece      *emits // being filled
	ids        []json.RawMessage
	lingerEnds <-chan time.Time // nil while the piece is empty
	emitted    int64
	pending    int // tuples with ids, not yet acked or failed
	// inFlight counts the pieces handed to the engine whose outcome has not yet been sent to the program.
	inFlight int
	outcomes outcomes
	// stopped is set once the engine takes no more. Emits are then left unanswered,
	// since failing one could bring it back for ever.
	stopped bool
}

// outcome is what became of some tuples.
type outcome struct {
	command string // ack or fail
	ids     []json.RawMessage
}

// outcomes is a queue that never blocks the engine.
type outcomes struct {
	mutex   sync.Mutex
	list    []outcome
	arrived chan struct{}
}

func (v *outcomes) add(ids []json.RawMessage, err error) {
	command := "ack"
	if err != nil {
		command = "fail"
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.list = append(v.list, outcome{command, ids})
	select {
	case v.arrived <- struct{}{}:
	default:
	}
}

func (v *outcomes) take() (list []outcome) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	list, v.list = v.list, nil
	return list
}

func (s *source) runTask(ctx context.Context, task int) error {
	c, err := startChild(ctx, s.program, role{name: s.env.Name, task: task, tasks: s.tasks}, s.env.Log)
	if err != nil {
		return err
	}
	t := &spoutTask{source: s, child: c, ctx: ctx, checks: time.Tick(s.checkInterval()), piece: &emits{fields: s.fields}}
	t.outcomes.arrived = make(chan struct{}, 1)
	// storm.py exits with status 0 after it has reported an exception.
	if err := t.run(); err != nil && (!errors.Is(err, errCleanExit) || c.lastError != "") {
		return c.fail(err)
	}
	t.flush()
	c.close()
	return ctx.Err()
}

func (t *spoutTask) run() error {
	if err := t.request(`{"command":"activate"}`); err != nil {
		return err
	}
	if err := t.poll(); err != nil {
		return err
	}
	if err := t.request(`{"command":"deactivate"}`); err != nil {
		return err
	}
	// Without these acks, a clean stop would repeat tuples in the next run.
	t.flush()
	t.stopped = true
	for ; ; <-t.outcomes.arrived {
		if err := t.sendOutcomes(); err != nil || t.inFlight == 0 {
			return err
		}
	}
}

// poll asks for tuples until the run stops or, when it drains, there are no more.
func (t *spoutTask) poll() error {
	for pause := shortestPause; t.ctx.Err() == nil && !t.stopped; {
		if err := t.sendOutcomes(); err != nil {
			return err
		}
		before := t.emitted
		if most := t.source.maxPending; most == 0 || t.pending < most {
			if err := t.request(`{"command":"next"}`); err != nil {
				return err
			}
		}
		if t.emitted > before {
			pause = shortestPause
			continue
		}
		t.flush()
		if t.source.env.Drain && t.inFlight == 0 {
			break
		}
		select {
		case <-time.After(pause):
			pause = min(2*pause, longestPause)
		case <-t.outcomes.arrived:
		case <-t.ctx.Done():
		}
	}
	return nil
}

// sendOutcomes passes on the outcomes that have arrived.
func (t *spoutTask) sendOutcomes() error {
	for _, v := range t.outcomes.take() {
		t.inFlight--
		for _, id := range v.ids {
			t.pending--
			if err := t.request(`{"command":"` + v.command + `","id":` + string(id) + "}"); err != nil {
				return err
			}
		}
	}
	return nil
}

// request sends a command, and takes the program's answers up to its sync.
func (t *spoutTask) request(command string) error {
	t.child.send(command)
	sawError := false
	for waited := time.Duration(0); waited <= t.source.timeout; {
		select {
		case t.child.outbox() <- t.child.unsent:
			t.child.unsent = nil
		case m, open := <-t.child.messages:
			switch {
			case !open:
				return t.child.exitCause()
			case m.Command == "sync":
				if !sawError { // an error is kept for one more command, as pystorm syncs before it exits
					t.child.lastError = ""
				}
				return nil
			case m.Command == "emit":
				t.take(m)
				if t.ctx.Err() == nil { // emitting for ever must not keep a run from stopping
					waited = 0
				}
			case !t.child.handleReport(m):
				return fmt.Errorf("sent the command %.60q, which a spout does not have; is it a bolt?", m.Command)
			}
			sawError = sawError || m.Command == "error"
		case <-t.lingerEnds:
			t.flush()
		case <-t.checks:
			waited += t.source.checkInterval()
		}
	}
	return fmt.Errorf("did not answer %s with sync within %v; a spout with nothing to emit must not wait for it",
		shorten([]byte(command)), t.source.timeout)
}

func (t *spoutTask) take(m *message) {
	wanted := t.child.acceptEmit(m)
	if t.stopped {
		return
	}
	if !isNull(m.ID) { // a dropped tuple is acked too, as in Storm when nothing reads its stream
		t.ids = append(t.ids, m.ID)
		t.pending++
	}
	t.emitted++
	if wanted {
		t.piece.add(m.Tuple)
	}
	if t.lingerEnds == nil {
		t.lingerEnds = time.After(linger)
	}
	if len(t.piece.tuples) >= t.source.pieceRows || t.piece.size >= pieceBytes {
		t.flush()
	}
}

// flush hands the piece to the engine, waiting for room.
func (t *spoutTask) flush() {
	if t.lingerEnds == nil {
		return
	}
	piece, ids := t.piece, t.ids
	t.piece, t.ids, t.lingerEnds = &emits{fields: piece.fields, first: piece.first + int64(len(piece.tuples))}, nil, nil
	t.inFlight++
	done := func(err error) { t.outcomes.add(ids, err) }
	if len(piece.tuples) == 0 {
		done(nil)
	} else if err := t.source.inbox.Put(t.ctx, plugins.Message{Pieces: []plugins.Piece{piece}, Done: done}); err != nil {
		done(err)
		t.stopped = true
	}
}
