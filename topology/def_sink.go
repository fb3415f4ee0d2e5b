package topology

import (
	"fmt"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/yaml"
)

const stdoutSink = "stdout"

var deleteKey = config.Field{Name: "delete", Shape: config.Expression, Doc: "Removes the key's row when this is true. Needs key."}

type sinkDef struct {
	yaml.Definition // its key is unset for the built-in stdout
	sink            *Sink
	used            bool

	// The first writer of a keyed sink gives it its fields.
	fields    tuple.Schema
	writtenAt config.Value
}

func (l *loader) readSink(e config.Entry) *sinkDef {
	result := &sinkDef{sink: &Sink{Name: e.Key.Text()}}
	result.Key = e.Key
	name, ok := l.PluginType(e.Value, "sink", "", sortedNames(l.registry.Sinks))
	if !ok {
		return result
	}
	t := l.registry.Sinks[name]
	keys := append([]config.Field{typeKey}, t.Options...)
	if slices.ContainsFunc(keys, func(f config.Field) bool { return f.Name == "key" }) {
		keys = append(keys, deleteKey)
	}
	result.Value, result.Plugin = e.Value.As(config.Object(keys...)), t.Declaration
	result.sink.Plugin = t.Configure(result.Value)
	result.checkDelete(name)
	return result
}

func (k *sinkDef) checkDelete(sinkType string) {
	key, remove := k.Value.Get("key"), k.Value.Get("delete")
	switch {
	case !remove.IsSet() || !key.IsValid():
	case !key.IsSet():
		diag.Errorf(remove, "required", "add key: [FIELD], which says what row to remove", "delete needs a key")
	default:
		switch k.sink.Plugin.(type) {
		case nil, plugins.KeyedSink, plugins.ReportSink:
		default:
			diag.Errorf(remove, "sink", "", "a sink of type %s cannot delete", sinkType)
		}
	}
}

// addStdout declares the sink that every topology has, unless the user did.
func (l *loader) addStdout(root config.Value) {
	t, registered := l.registry.Sinks[stdoutSink]
	if registered && l.sinks.ByName[stdoutSink] == nil {
		def := root.Get(stdoutSink).As(config.Object(t.Options...))
		l.sinks.Add(stdoutSink, &sinkDef{Definition: yaml.Definition{Entry: config.Entry{Value: def}}, sink: &Sink{Name: stdoutSink, Plugin: t.Configure(def)}})
	}
}

func (l *loader) readErrorPolicy(v config.Value) {
	l.onError.Skip = v.Text() != "fail"
	if v.Text() == "fail" || v.Text() == "skip" {
		return
	}
	if sink := l.sinks.ByName[v.Text()]; sink != nil {
		l.onError.DeadLetters = sink.bind(v, l.ScopeOf(DeadLetterSchema, "a dead letter"))
		if _, isReport := sink.sink.Plugin.(plugins.ReportSink); isReport || l.onError.DeadLetters.Delete != nil {
			diag.Errorf(v, "sink", "give them a sink without key", "sink %q replaces or deletes rows, so it cannot keep dead letters", v.Text())
		}
		return
	}
	l.Uncertain = true
	if !l.sinks.Unread {
		l.ReportUnknown(v, "policy or sink", append([]string{"fail", "skip"}, l.sinks.Names...), "")
	}
}

// bind checks that the sink can take a writer's fields, and returns how it writes them.
func (k *sinkDef) bind(at config.Value, in yaml.Scope) *Write {
	k.used = true
	write := &Write{Sink: k.sink}
	if key := k.Value.Get("key"); key.IsSet() {
		if !k.agrees(at, in) {
			return write
		}
		write.Key, _ = in.Fields(key)
		write.Delete = in.Condition(k.Value.Get("delete"))
	}
	if k.sink.Plugin == nil || !in.IsComplete() {
		in.File.Partial = true
		return write
	}
	var err error
	write.Encode, err = k.sink.Plugin.Bind(slices.Clip(in.Schema))
	if keyed, deletes := k.sink.Plugin.(plugins.KeyedSink); deletes && write.Delete != nil && err == nil {
		write.EncodeDeletions, err = keyed.BindDeletions(slices.Clip(in.Schema))
	}
	if err != nil {
		diag.Errorf(at, "sink", in.Hint(), "sink %q cannot take these fields: %v", k.sink.Name, err)
	}
	return write
}

func (k *sinkDef) agrees(at config.Value, in yaml.Scope) bool {
	switch {
	case !in.IsComplete():
	case k.fields == nil:
		k.fields, k.writtenAt = in.Schema, at
	case !slices.Equal(k.fields, in.Schema):
		diag.Errorf(at, "sink", fmt.Sprintf("line %d writes %s; this writes %s", k.writtenAt.Pos().Line, yaml.Describe(k.fields), yaml.Describe(in.Schema)),
			"sink %q has a key, so all that write to it need the same fields, in the same order", k.sink.Name)
		return false
	}
	return true
}
