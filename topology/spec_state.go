package topology

import (
	"slices"
	"time"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

// storedState is the type of state that the engine keeps. Plugins give the read-only ones.
const storedState = "file"

var partitionsKey = config.Field{Name: "partitions", Shape: parallelismShape, Doc: "Fixes the parallelism of the state's bolt."}

// storedStateKeys are the options of a stored state.
var storedStateKeys = []config.Field{
	{Name: "ttl", Shape: config.Duration, Doc: "Forgets a key this much clock time after its last write."},
}

type stateSpec struct {
	key        config.Value
	partitions config.Value
	state      *State
	stored     bool
	readOnly   bool // neither this nor stored is set if the type is unknown
	known      bool // the state's fields are
	used       bool

	writer    *streamSpec
	writtenAt config.Value
	vertex    *vertex // the writer's, or the static one
}

func (s *spec) readState(e config.Entry) *stateSpec {
	result := &stateSpec{key: e.Key, state: &State{Name: e.Key.Text()}}
	name, ok := s.pluginType(e.Value, "state", storedState, append([]string{storedState}, sortedNames(s.registry.States)...))
	if !ok {
		return result
	}
	result.stored, result.readOnly = name == storedState, name != storedState
	t := s.registry.States[name]
	if result.stored {
		t.Options = storedStateKeys
	}
	def := e.Value.As(config.Object(slices.Concat([]config.Field{typeKey}, t.Options, []config.Field{partitionsKey})...))
	result.partitions = def.Get("partitions")
	if result.stored {
		result.state.TTL = readTTL(def.Get("ttl"))
		return result
	}
	plugin := t.Configure(def)
	if plugin == nil || !withinFieldLimit(e.Key, plugin.Schema()) {
		s.partial = true
		return result
	}
	schema := plugin.Schema()
	result.state.Plugin = plugin
	result.define(schema.Pick(plugin.Key()), schema.Pick(otherFields(schema, plugin.Key())))
	return result
}

// readTTL returns 0 if v is unset.
func readTTL(v config.Value) time.Duration {
	if v.IsSet() && v.IsValid() && v.Duration() == 0 {
		report(v, "type", "to keep keys for ever, leave ttl out", "ttl must be longer than 0s")
	}
	return v.Duration()
}

func (s *stateSpec) define(key, values tuple.Schema) {
	s.state.Key, s.state.Values, s.known = key, values, true
}

// claimState makes a stream the one writer of the state that v names.
func (s *spec) claimState(stream *streamSpec, v config.Value) *stateSpec {
	state := s.states.find(s, v)
	if state == nil {
		return nil
	}
	state.used = true
	switch {
	case state.readOnly:
		report(v, "state", "write to a state of type file", "state %q is read-only", v.Text())
	case state.writer != nil:
		report(v, "state", "merge the streams and write once, or declare a second state",
			"state %q already has a writer, on line %d", v.Text(), state.writtenAt.Pos().Line)
	default:
		state.writer, state.writtenAt = stream, v
		return state
	}
	s.vague = true
	return nil
}
