package topology

import (
	"slices"
	"strings"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
)

// Section is a part of the language in which a name picks one of several declarations.
type Section string

// The sections, in the order of a manual.
const (
	SpoutSection     Section = "spout"
	StateSection     Section = "state"
	SinkSection      Section = "sink"
	FormatSection    Section = "format"
	SourceSection    Section = "source"
	OperationSection Section = "operation"
	FunctionSection  Section = "function"
	AggregateSection Section = "aggregate"
)

// Term is one name that a topology may use, as the loader knows it.
type Term struct {
	Section Section
	Name    string
	Usage   string // of an operation or an aggregate
	Doc     string
	// Shape is that of a plugin's definition, less `type` and its section's shared
	// keys, or of the value of a source or an operation.
	Shape     config.Shape
	Bare      bool // an operation that takes no value
	Groupable bool // an operation that may follow group_by
	Default   bool // the plugin of a definition without `type`
}

// Language is all that Load checks a file against, for tools that describe it.
type Language struct {
	// File and Stream hold the keys of those two. What is Raw in them is a Term.
	File, Stream []config.Field
	// Shared holds the keys that every plugin of a section takes.
	Shared map[Section][]config.Field
	Terms  []Term
}

// Describe returns the language that a registry gives.
func Describe(registry *plugins.Registry) Language {
	l := Language{
		File: fileKeys, Stream: streamShape().Fields,
		Shared: map[Section][]config.Field{SpoutSection: spoutKeys, StateSection: stateKeys, SinkSection: {wasKey}},
	}
	for _, name := range sortedNames(registry.Spouts) {
		l.addPlugin(SpoutSection, registry.Spouts[name].Declaration)
	}
	l.Terms = append(l.Terms, Term{
		Section: StateSection, Name: storedState, Default: true, Shape: config.Object(storedStateKeys...),
		Doc: "Keyed values in the local store. Its one writer gives it its key and value fields.",
	})
	for _, name := range sortedNames(registry.States) {
		l.addPlugin(StateSection, registry.States[name].Declaration)
	}
	for _, name := range sortedNames(registry.Sinks) {
		sink := registry.Sinks[name].Declaration
		if slices.ContainsFunc(sink.Options, func(f config.Field) bool { return f.Name == "key" }) {
			sink.Options = append(slices.Clip(sink.Options), deleteKey)
		}
		l.addPlugin(SinkSection, sink)
	}
	for _, name := range sortedNames(registry.Formats) {
		t := registry.Formats[name]
		if len(t.Extensions) > 0 {
			t.Doc += " It is the default for " + strings.Join(t.Extensions, ", ") + "."
		}
		l.addPlugin(FormatSection, plugins.Declaration{Name: name, Doc: t.Doc, Options: t.Options()})
	}
	for _, s := range sources {
		l.Terms = append(l.Terms, Term{Section: SourceSection, Name: s.name, Doc: s.doc, Shape: s.shape})
	}
	for _, op := range operations {
		l.Terms = append(l.Terms, Term{
			Section: OperationSection, Name: op.name, Usage: op.usage, Doc: op.doc, Shape: op.shape, Bare: op.bare, Groupable: op.groupable,
		})
	}
	for _, name := range sortedNames(registry.Functions) {
		t := registry.Functions[name]
		t.Options = slices.DeleteFunc(functionKeys(t), func(f config.Field) bool { return f.Name == typeKey.Name })
		l.addPlugin(FunctionSection, t.Declaration)
	}
	for _, name := range sortedNames(registry.Aggregates) {
		a := registry.Aggregates[name]
		l.Terms = append(l.Terms, Term{Section: AggregateSection, Name: name, Usage: a.Usage, Doc: a.Doc})
	}
	return l
}

func (l *Language) addPlugin(section Section, d plugins.Declaration) {
	l.Terms = append(l.Terms, Term{Section: section, Name: d.Name, Doc: d.Doc, Shape: config.Object(d.Options...)})
}

// In returns the terms of one section.
func (l Language) In(section Section) []Term {
	return slices.DeleteFunc(slices.Clone(l.Terms), func(t Term) bool { return t.Section != section })
}
