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

const insteadOfDelete = "remove it, and drop those rows with a filter before the write; a withdrawn row is deleted"

var deleteKey = config.Field{Name: "delete", Shape: config.Expression, Doc: "Removes the key's row when this is true. Needs key."}

type sinkDef struct {
	yaml.Definition // its key is unset for the built-in stdout
	sink            *Sink
	used            bool
	updating        bool // an updating stream writes to it
	firstUse        config.Value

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
	result.Value, result.Plugin = e.Value.As(config.Object(append(keys, wasKey)...)), t.Declaration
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
	case k.sink.Plugin != nil && !k.canDelete():
		diag.Errorf(remove, "sink", "", "a sink of type %s cannot delete", sinkType)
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
		if sink.isReport() || l.onError.DeadLetters.Delete != nil {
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
	k.addWriter(at, in.Updating)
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
	if in.Updating && !k.takesUpdates(at, in) {
		return write
	}
	fields := slices.Clip(in.Schema)
	if in.Updating && !k.isKeyed() {
		fields = append(fields, ChangeField)
	}
	var err error
	write.Encode, err = k.sink.Plugin.Bind(fields)
	removesRows := write.Delete != nil || in.Updating && k.isKeyed()
	if keyed, deletes := k.sink.Plugin.(plugins.KeyedSink); deletes && removesRows && err == nil {
		write.EncodeDeletions, err = keyed.BindDeletions(fields)
	}
	if values, ok := k.compileValues(in); ok {
		write.Encode, write.EncodeDeletions = values.before(write.Encode, false), values.before(write.EncodeDeletions, true)
		if keyed, deletes := k.sink.Plugin.(plugins.KeyedSink); deletes && k.isKeyed() {
			write.bindDeletions = func() plugins.Encoder {
				if encode, err := keyed.BindDeletions(fields); err == nil {
					return values.before(encode, true)
				}
				return nil
			}
		}
	}
	if err != nil {
		diag.Errorf(at, "sink", in.Hint(), "sink %q cannot take these fields: %v", k.sink.Name, err)
	}
	return write
}

// addWriter refuses to share a sink with an updating stream, whose current rows it must hold.
func (k *sinkDef) addWriter(at config.Value, updating bool) {
	switch {
	case !k.used:
		k.used, k.firstUse, k.updating = true, at, updating
	case k.updating || updating:
		hint := "declare a sink for each, or merge the streams and write once"
		if k.sink.Name == stdoutSink {
			hint = "several sinks may print, so declare another for this stream, as in sinks: {printed: {type: stdout}}"
		}
		diag.Errorf(at, "updating", hint,
			"sink %q is also written on line %d, but an updating stream needs a sink of its own", k.sink.Name, k.firstUse.Pos().Line)
	}
}

func (k *sinkDef) isKeyed() bool { return k.Value.Get("key").IsSet() || k.isReport() }

func (k *sinkDef) isReport() bool {
	_, isReport := k.sink.Plugin.(plugins.ReportSink)
	return isReport
}

func (k *sinkDef) canDelete() bool {
	_, deletes := k.sink.Plugin.(plugins.KeyedSink)
	return deletes || k.isReport()
}

// takesUpdates reports whether the sink can show the withdrawal of a writer's rows.
func (k *sinkDef) takesUpdates(at config.Value, in yaml.Scope) bool {
	switch remove := k.Value.Get("delete"); {
	case remove.IsSet():
		diag.Errorf(remove, "updating", insteadOfDelete, "sink %q cannot have delete, because the updating stream on line %d writes it", k.sink.Name, at.Pos().Line)
	case k.isKeyed() && !k.canDelete():
		diag.Errorf(at, "updating", "remove its key, and it gets each change with a field that is -1 or 1", "sink %q cannot delete the rows that this stream withdraws", k.sink.Name)
	case !k.isKeyed() && in.Schema.Index(ChangeField.Name) >= 0:
		diag.Errorf(at, "updating", "rename the field with map, or give the sink a key",
			"sink %q adds the field %q to an updating stream, but this one already has it", k.sink.Name, ChangeField.Name)
	default:
		return true
	}
	return false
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
