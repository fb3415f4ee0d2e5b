package topology

import (
	"slices"
	"time"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/logical"
	"tridentctl/topology/internal/yaml"
)

// storedState is the type of state that the engine keeps. Plugins give the read-only ones.
const storedState = "file"

var partitionsKey = config.Field{Name: "partitions", Shape: parallelismShape, Doc: "Fixes the parallelism of the state's bolt."}

var stateKeys = []config.Field{partitionsKey, wasKey}

// storedStateKeys are the options of a stored state.
var storedStateKeys = []config.Field{
	{Name: "ttl", Shape: config.Duration, Doc: "Forgets a key this much clock time after its last write."},
}

type stateDef struct {
	config.Entry
	logical  logical.State
	state    *State
	stored   bool
	readOnly bool // neither this nor stored is set if the type is unknown
	known    bool // set once its key and value fields are known
	used     bool

	writer    *streamDef
	writtenAt config.Value
	written   *cursor // at the writer's node, once that is added
}

func (l *loader) readState(e config.Entry) *stateDef {
	result := &stateDef{Entry: config.Entry{Key: e.Key}, logical: logical.State{Name: e.Key.Text()}, state: &State{Name: e.Key.Text()}}
	name, ok := l.PluginType(e.Value, "state", storedState, append([]string{storedState}, sortedNames(l.registry.States)...))
	if !ok {
		return result
	}
	result.stored, result.readOnly = name == storedState, name != storedState
	t := l.registry.States[name]
	if result.stored {
		t.Options = storedStateKeys
	}
	def := e.Value.As(config.Object(slices.Concat([]config.Field{typeKey}, t.Options, stateKeys)...))
	result.Value, result.logical.Partitions = def, def.Get("partitions")
	if result.stored {
		result.state.TTL = readTTL(def.Get("ttl"))
		return result
	}
	plugin := t.Configure(def)
	if plugin == nil || !yaml.WithinFieldLimit(e.Key, plugin.Schema()) {
		l.Partial = true
		return result
	}
	schema := plugin.Schema()
	result.state.Plugin = plugin
	result.define(schema.Pick(plugin.Key()), schema.Pick(yaml.OtherFields(schema, plugin.Key())))
	return result
}

// readTTL returns 0 if v is unset.
func readTTL(v config.Value) time.Duration {
	if v.IsSet() && v.IsValid() && v.Duration() == 0 {
		diag.Errorf(v, "type", "to keep keys for ever, leave ttl out", "ttl must be longer than 0s")
	}
	return v.Duration()
}

func (s *stateDef) define(key, values tuple.Schema) {
	s.state.Key, s.state.Values, s.known = key, values, true
}

// claimState makes a stream the one writer of the state that v names.
func (l *loader) claimState(stream *streamDef, v config.Value) *stateDef {
	state := l.states.Find(l.File, v)
	if state == nil {
		return nil
	}
	state.used = true
	switch {
	case state.readOnly:
		diag.Errorf(v, "state", "write to a state of type file", "state %q is read-only", v.Text())
	case state.writer != nil:
		diag.Errorf(v, "state", "merge the streams and write once, or declare a second state",
			"state %q already has a writer, on line %d", v.Text(), state.writtenAt.Pos().Line)
	default:
		state.writer, state.writtenAt = stream, v
		return state
	}
	l.Uncertain = true
	return nil
}

// wantWriter reports a stored state that is read but never written.
func (c *cursor) wantWriter(state *stateDef, name config.Value, moreAdvice string) {
	if state.stored && state.writer == nil && !c.File.Uncertain {
		diag.Errorf(name, "state", "fill it with persistent_aggregate or partition_persist"+moreAdvice, "no stream writes state %q", name.Text())
	}
}
