package topology

import (
	"fmt"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

const stdoutSink = "stdout"

var deleteKey = config.Field{Name: "delete", Shape: config.Expression, Doc: "Removes the key's row when this is true. Needs key."}

type sinkSpec struct {
	key  config.Value // unset for the built-in stdout
	def  config.Value
	sink *Sink
	used bool

	// The first writer of a keyed sink gives it its fields.
	fields    tuple.Schema
	writtenAt config.Value
}

func (s *spec) readSink(e config.Entry) *sinkSpec {
	result := &sinkSpec{key: e.Key, sink: &Sink{Name: e.Key.Text()}}
	name, ok := s.pluginType(e.Value, "sink", "", sortedNames(s.registry.Sinks))
	if !ok {
		return result
	}
	t := s.registry.Sinks[name]
	keys := append([]config.Field{typeKey}, t.Options...)
	if slices.ContainsFunc(keys, func(f config.Field) bool { return f.Name == "key" }) {
		keys = append(keys, deleteKey)
	}
	result.def = e.Value.As(config.Object(keys...))
	result.sink.Plugin = t.Configure(result.def)
	result.checkDelete(name)
	return result
}

func (k *sinkSpec) checkDelete(sinkType string) {
	key, remove := k.def.Get("key"), k.def.Get("delete")
	switch {
	case !remove.IsSet() || !key.IsValid():
	case !key.IsSet():
		report(remove, "required", "add key: [FIELD], which says what row to remove", "delete needs a key")
	default:
		switch k.sink.Plugin.(type) {
		case nil, plugins.KeyedSink, plugins.ReportSink:
		default:
			report(remove, "sink", "", "a sink of type %s cannot delete", sinkType)
		}
	}
}

// addStdout declares the sink that every topology has, unless the user did.
func (s *spec) addStdout(root config.Value) {
	t, registered := s.registry.Sinks[stdoutSink]
	if registered && s.sinks.byName[stdoutSink] == nil {
		def := root.Get(stdoutSink).As(config.Object(t.Options...))
		s.sinks.add(stdoutSink, &sinkSpec{def: def, sink: &Sink{Name: stdoutSink, Plugin: t.Configure(def)}})
	}
}

func (s *spec) readErrorPolicy(v config.Value) {
	s.onError.Skip = v.Text() != "fail"
	if v.Text() == "fail" || v.Text() == "skip" {
		return
	}
	if sink := s.sinks.byName[v.Text()]; sink != nil {
		s.onError.DeadLetters = sink.bind(v, s.scopeOf(DeadLetterSchema, "a dead letter"))
		if _, isReport := sink.sink.Plugin.(plugins.ReportSink); isReport || s.onError.DeadLetters.Delete != nil {
			report(v, "sink", "give them a sink without key", "sink %q replaces or deletes rows, so it cannot keep dead letters", v.Text())
		}
		return
	}
	s.vague = true
	if !s.sinks.unread {
		s.reportUnknown(v, "policy or sink", append([]string{"fail", "skip"}, s.sinks.names...), "")
	}
}

// bind checks that the sink can take a writer's fields, and returns how it writes them.
func (k *sinkSpec) bind(at config.Value, in scope) *Write {
	k.used = true
	write := &Write{Sink: k.sink}
	if key := k.def.Get("key"); key.IsSet() {
		if !k.agrees(at, in) {
			return write
		}
		write.Key, _ = in.fields(key)
		write.Delete = in.condition(k.def.Get("delete"))
	}
	if k.sink.Plugin == nil || !in.isComplete() {
		in.spec.partial = true
		return write
	}
	var err error
	write.Encode, err = k.sink.Plugin.Bind(slices.Clip(in.schema))
	if keyed, deletes := k.sink.Plugin.(plugins.KeyedSink); deletes && write.Delete != nil && err == nil {
		write.EncodeDeletions, err = keyed.BindDeletions(slices.Clip(in.schema))
	}
	if err != nil {
		report(at, "sink", in.hint(), "sink %q cannot take these fields: %v", k.sink.Name, err)
	}
	return write
}

func (k *sinkSpec) agrees(at config.Value, in scope) bool {
	switch {
	case !in.isComplete():
	case k.fields == nil:
		k.fields, k.writtenAt = in.schema, at
	case !slices.Equal(k.fields, in.schema):
		report(at, "sink", fmt.Sprintf("line %d writes %s; this writes %s", k.writtenAt.Pos().Line, describe(k.fields), describe(in.schema)),
			"sink %q has a key, so all that write to it need the same fields, in the same order", k.sink.Name)
		return false
	}
	return true
}
