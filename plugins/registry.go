// Package plugins defines what a spout, state, sink, format, function or aggregate must do.
// Built-ins and a user's own plugins implement the same interfaces.
package plugins

import (
	"slices"

	"tridentctl/plugins/config"
)

// Plugin is a SpoutType, StateType, SinkType, FormatType, FunctionType or AggregateType.
type Plugin interface {
	addTo(*Registry)
}

// Declaration names a plugin and declares its keys. Checking, decoding and
// documentation all come from it.
type Declaration struct {
	Name    string // the value of `type`
	Doc     string
	Options []config.Field
	// PathKey, if set, is the option that names the local files that a spout reads or a sink
	// writes. Two sinks may not write one file, and a spout should not read a sink's.
	PathKey string
	// ExclusiveInput, if set, names what a spout reads, which no second spout may read too.
	ExclusiveInput string
}

// SpoutType is a type of spout.
//
// Configure receives a definition whose keys have been checked against Options.
// It reports further mistakes on the values concerned and returns as much as it
// understood, or nil if not even the fields are known. It does no I/O, since
// `validate` calls it too. The same holds for StateType and SinkType.
type SpoutType struct {
	Declaration
	Configure func(config.Value) Spout
}

// StateType is a type of read-only state.
type StateType struct {
	Declaration
	Configure func(config.Value) State
}

// SinkType is a type of sink.
type SinkType struct {
	Declaration
	Configure func(config.Value) Sink
}

// Registry holds the plugins that a topology may name.
type Registry struct {
	Spouts     map[string]SpoutType
	States     map[string]StateType
	Sinks      map[string]SinkType
	Formats    map[string]FormatType
	Functions  map[string]FunctionType
	Aggregates map[string]AggregateType
}

// NewRegistry returns a registry of the given plugins. Of two with the same
// kind and name, the later is kept. Each plugin that takes `format` is given the formats.
func NewRegistry(plugins ...Plugin) *Registry {
	r := &Registry{
		Spouts:     map[string]SpoutType{},
		States:     map[string]StateType{},
		Sinks:      map[string]SinkType{},
		Formats:    map[string]FormatType{},
		Functions:  map[string]FunctionType{},
		Aggregates: map[string]AggregateType{},
	}
	for _, p := range plugins {
		p.addTo(r)
	}
	var formats []FormatType
	for _, p := range plugins {
		if t, isFormat := p.(FormatType); isFormat {
			formats = append(formats, t)
		}
	}
	for name, t := range r.Spouts {
		t.addFormats(formats)
		r.Spouts[name] = t
	}
	for name, t := range r.States {
		t.addFormats(formats)
		r.States[name] = t
	}
	for name, t := range r.Sinks {
		t.addFormats(formats)
		r.Sinks[name] = t
	}
	return r
}

// addFormats replaces the keys that a catalogue of formats declared by those of a larger one.
func (d *Declaration) addFormats(formats []FormatType) {
	isOfFormats := func(f config.Field) bool {
		_, is := f.Catalogue.(FormatCatalogue)
		return is
	}
	at := slices.IndexFunc(d.Options, isOfFormats)
	if at < 0 {
		return
	}
	own := slices.DeleteFunc(slices.Clone(d.Options), isOfFormats)
	keys := slices.DeleteFunc(d.Options[at].Catalogue.(FormatCatalogue).With(formats).Keys(), func(key config.Field) bool {
		return slices.ContainsFunc(own, func(f config.Field) bool { return f.Name == key.Name })
	})
	d.Options = slices.Insert(own, at, keys...)
}

func (t SpoutType) addTo(r *Registry)     { r.Spouts[t.Name] = t }
func (t StateType) addTo(r *Registry)     { r.States[t.Name] = t }
func (t SinkType) addTo(r *Registry)      { r.Sinks[t.Name] = t }
func (t FormatType) addTo(r *Registry)    { r.Formats[t.Name] = t }
func (t FunctionType) addTo(r *Registry)  { r.Functions[t.Name] = t }
func (t AggregateType) addTo(r *Registry) { r.Aggregates[t.Name] = t }
