package spout

import (
	"context"
	"fmt"
	"slices"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// Sharing brings together those of a batch group's spouts that share a source.
type Sharing struct {
	All       []*topology.Spout // of the whole topology
	Ephemeral bool

	sources map[string]*sharedSource
}

// sharedSource is asked once a batch, when the first of its members is.
type sharedSource struct {
	plugins.SharedSource
	members []*sharedExecutor
}

// sharedExecutor is one member's view of a shared source.
type sharedExecutor struct {
	opened
	spout   *topology.Spout
	config  Config
	shared  *sharedSource
	at      plugins.Position
	emitted Emitted // from the source's Emit until this member's own
}

func (s *Sharing) add(spout *topology.Spout, source string, c Config) *sharedExecutor {
	if s.sources == nil {
		s.sources = map[string]*sharedSource{}
	}
	if s.sources[source] == nil {
		s.sources[source] = new(sharedSource)
	}
	e := &sharedExecutor{spout: spout, config: c, shared: s.sources[source]}
	e.shared.members = append(e.shared.members, e)
	return e
}

func (e *sharedExecutor) isFirst() bool { return e.shared.members[0] == e }

func (e *sharedExecutor) Open(context.Context) (err error) {
	if e.isFirst() {
		e.shared.SharedSource, err = e.spout.Plugin.(plugins.SharedSpout).OpenShared(e.config.Supervisor.Grace, e.env())
	}
	if err == nil {
		e.source = e.shared.SharedSource
	}
	return err
}

func (e *sharedExecutor) env() plugins.SharedEnv {
	c := e.config
	env := plugins.SharedEnv{StoreID: c.Log.ID(), Ephemeral: c.Sharing.Ephemeral, Drain: c.Env.Drain, Wake: c.Env.Wake, Log: c.Env.Log}
	env.Confirm = c.Env.Confirm
	for _, m := range e.shared.members {
		env.Members = append(env.Members, e.named(m.spout))
	}
	for _, other := range c.Sharing.All {
		_, shares := other.Plugin.(plugins.SharedSpout)
		if shares && !slices.ContainsFunc(e.shared.members, func(m *sharedExecutor) bool { return m.spout == other }) {
			env.Others = append(env.Others, e.named(other))
		}
	}
	return env
}

// named gives a spout its stored name, since it may name something on a server after that.
func (e *sharedExecutor) named(s *topology.Spout) plugins.NamedSpout {
	return plugins.NamedSpout{Name: e.config.Log.StoredName(checkpoint.SpoutID(s.Name)), Spout: s.Plugin.(plugins.SharedSpout)}
}

func (e *sharedExecutor) Emit(ctx context.Context, txid uint64, limit plugins.Limit) (Emitted, error) {
	if e.isFirst() {
		if err := e.shared.emit(ctx, txid, limit.Bytes); err != nil {
			return Emitted{}, err
		}
	}
	emitted := e.emitted
	e.emitted = Emitted{}
	return emitted, nil
}

// emit gives the source the bytes that all its members may have, and the least of their batch sizes.
func (s *sharedSource) emit(ctx context.Context, txid uint64, bytesEach int) error {
	limit := plugins.Limit{Bytes: bytesEach * len(s.members)}
	var from []plugins.Position
	for _, m := range s.members {
		from = append(from, m.at)
		if rows := m.spout.BatchSize; rows > 0 && (limit.Rows == 0 || rows < limit.Rows) {
			limit.Rows = rows
		}
	}
	emissions, err := s.Emit(ctx, txid, from, limit)
	if err != nil {
		return err
	}
	if len(emissions) != len(s.members) {
		return fmt.Errorf("the source gave %d emissions for %d spouts", len(emissions), len(s.members))
	}
	for i, m := range s.members {
		m.emitted, m.at = emittedAfter(m.at, emissions[i]), emissions[i].To
	}
	return nil
}

func (e *sharedExecutor) Succeed(txid uint64) {
	if e.isFirst() {
		e.shared.Ack(txid)
	}
}

// Rewind also drops input that was not asked for because another spout failed first.
func (e *sharedExecutor) Rewind(committed checkpoint.Spout) {
	e.emitted.Release()
	e.at = committed.Positions[batchPartition]
}

func (e *sharedExecutor) Close(cause error) error {
	e.emitted.Release()
	if !e.isFirst() {
		return nil
	}
	return e.opened.Close(cause)
}

// Reset has a spout remove what it keeps elsewhere for a store that has been erased.
func Reset(ctx context.Context, plugin plugins.ResettableSpout, committed checkpoint.Spout, env plugins.ResetEnv) error {
	env.Position = committed.Positions[batchPartition]
	return plugin.Reset(ctx, env)
}
