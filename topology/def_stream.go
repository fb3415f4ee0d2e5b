package topology

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/topology/internal/diag"
)

type streamDef struct {
	key         config.Value
	was         config.Value
	index       int
	source      *source // nil if it is a mistake
	sourceKey   config.Value
	sourceArgs  config.Value
	sourceState *stateDef // that the source reads, or nil
	uses        []use

	end       *cursor // set once the stream is lowered
	read      bool    // set if another stream reads it
	hasEffect bool
}

// use is an operation as one stream calls it.
type use struct {
	op    *operation // nil if it is a mistake
	key   config.Value
	args  config.Value
	state *stateDef // the one it writes or queries
}

func streamShape() config.Shape {
	var keys []config.Field
	for _, source := range sources {
		keys = append(keys, config.Field{Name: source.name, Doc: source.doc, Shape: source.shape})
	}
	return config.Object(append(keys, config.Field{Name: "operations", Shape: config.ListOf(config.Raw), Doc: "What is done to the tuples, in order."}, wasKey)...)
}

func (l *loader) readStream(e config.Entry) *streamDef {
	stream := &streamDef{key: e.Key, index: len(l.streams.All)}
	if spout := l.spouts.ByName[e.Key.Text()]; spout != nil {
		diag.Errorf(e.Key, "duplicate-key", "spouts and streams share one namespace; rename one of the two",
			"%q already names the spout on line %d", e.Key.Text(), spout.Key.Pos().Line)
		l.Uncertain = true
	}
	for _, stray := range e.Value.Entries() {
		if op := findOperation(stray.Key.Text()); op != nil {
			diag.Errorf(stray.Key, "unknown-key", "move it into that list, as: - "+op.usage, "%s is an operation, so it belongs under \"operations\"", op.name)
			l.Uncertain = true
		}
	}
	def := e.Value.As(streamShape())
	stream.was = def.Get(wasKey.Name)
	stream.readSource(def)
	for _, item := range def.Get("operations").Items() {
		stream.uses = append(stream.uses, l.readOperation(item))
	}
	if !def.Get("operations").IsValid() {
		stream.uses = append(stream.uses, use{})
	}
	return stream
}

func (s *streamDef) readSource(def config.Value) {
	for _, e := range def.Entries() {
		i := slices.IndexFunc(sources, func(source *source) bool { return source.name == e.Key.Text() })
		switch {
		case i < 0:
		case s.source != nil:
			diag.Errorf(e.Key, "source", "to read several inputs, write merge: [A, B]", "a stream has one source, and this one already has %q", s.source.name)
		default:
			s.source, s.sourceKey, s.sourceArgs = sources[i], e.Key, e.Value
		}
	}
	misspelt := slices.ContainsFunc(sources, func(source *source) bool { return !def.Get(source.name).IsValid() })
	if s.source == nil && !misspelt {
		diag.Errorf(s.key, "required", "add from: SPOUT, or one of drpc, merge, join and changes", "stream %q has no source", s.key.Text())
	}
}

func (l *loader) readOperation(item config.Value) use {
	key, args, ok := splitOperation(item)
	if !ok {
		return use{}
	}
	op := findOperation(key.Text())
	switch {
	case op == nil:
		l.reportUnknownOperation(key)
	case op.bare && args.IsSet() && !args.IsNull():
		diag.Errorf(args, "type", "write just: - "+op.name, "%s takes no value", op.name)
		return use{op: op, key: key}
	case op.bare:
		return use{op: op, key: key}
	case !args.IsSet():
		diag.Errorf(key, "required", "write: - "+op.usage, "%s needs a value", op.name)
	case args.IsNull() && args.Text() == "":
		diag.Errorf(args, "required", "write: - "+op.usage, "%s needs a value", op.name)
	default:
		return use{op: op, key: key, args: args.As(op.shape)}
	}
	return use{}
}

// splitOperation takes apart `- name` or `- name: value`.
func splitOperation(item config.Value) (key, args config.Value, ok bool) {
	entries := item.Entries()
	switch {
	case item.IsList() || item.IsNull() || item.IsMap() && len(entries) == 0:
		diag.Errorf(item, "type", "write one after each dash, as in: - filter: n > 0", "expected an operation")
		return key, args, false
	case !item.IsMap():
		return item, args, true
	case len(entries) == 1:
		return entries[0].Key, entries[0].Value, true
	}
	first, second := entries[0].Key, entries[1].Key
	hint := fmt.Sprintf("if %q belongs to %s, indent it further than %[2]q", second.Text(), first.Text())
	if findOperation(second.Text()) != nil && !entries[0].Value.IsNull() {
		hint = fmt.Sprintf("give %q a dash of its own", second.Text())
	}
	diag.Errorf(second, "syntax", hint, "an item of operations holds one operation, but %.60q follows %.60q", second.Text(), first.Text())
	return key, args, false
}

func (l *loader) reportUnknownOperation(key config.Value) {
	if word, _, found := strings.Cut(strings.Replace(key.Text(), ":", " ", 1), " "); found {
		if op := findOperation(word); op != nil && !op.bare {
			diag.Errorf(key, "syntax", "write: - "+op.usage, "%s needs a colon and a space before its value", word)
			return
		}
	}
	l.ReportUnknown(key, "operation", operationNames(func(*operation) bool { return true }), "")
}
