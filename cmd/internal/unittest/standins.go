package unittest

import (
	"context"
	"maps"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

// StandIns returns a registry whose spouts and sinks check their definitions as the
// real ones do, but touch nothing outside a test.
func StandIns(registry *plugins.Registry) *plugins.Registry {
	replaced := *registry
	replaced.Spouts, replaced.Sinks = maps.Clone(registry.Spouts), maps.Clone(registry.Sinks)
	for name, t := range registry.Spouts {
		replaced.Spouts[name] = plugins.SpoutType{Declaration: t.Declaration, Configure: func(def config.Value) plugins.Spout {
			spout := t.Configure(def)
			if spout == nil {
				return nil
			}
			changes, canChange := spout.(plugins.ChangeSpout)
			return &spoutStandIn{schema: spout.Schema(), fields: def.Get("fields"), key: def.Get("key"), emitsChanges: canChange && changes.EmitsChanges()}
		}}
	}
	for name, t := range registry.Sinks {
		replaced.Sinks[name] = plugins.SinkType{Declaration: t.Declaration, Configure: func(def config.Value) plugins.Sink {
			r := &recorder{original: t.Configure(def)}
			switch key := def.Get("key"); {
			case key.IsSet() && name == "kafka" && !def.Get("delete").IsSet():
				return messagesStandIn{streamStandIn{r}, key}
			case key.IsSet():
				return reportStandIn{r}
			}
			return streamStandIn{r}
		}}
	}
	return &replaced
}

// spoutStandIn gives out the batches of the case that is running.
type spoutStandIn struct {
	schema tuple.Schema
	fields config.Value
	source *source

	emitsChanges bool
	key          config.Value // of the table, if the topology says it
}

func (s *spoutStandIn) EmitsChanges() bool { return s.emitsChanges }

func (s *spoutStandIn) Schema() tuple.Schema { return s.schema }

func (s *spoutStandIn) OpenBatches(_ context.Context, env plugins.SpoutEnv) (plugins.BatchSource, error) {
	s.source.script.onTurn(env.Wake)
	return s.source, nil
}

// tableStandIn holds the rows that a case gives a read-only state.
type tableStandIn struct {
	plugins.State
	rows *tuple.Chunk
}

func (tableStandIn) Version() (string, error) { return "", nil }

func (t tableStandIn) Load(_ context.Context, out plugins.Collector) error { return out.Emit(t.rows) }
