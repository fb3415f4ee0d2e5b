package topology

import (
	"fmt"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/logical"
	"tridentctl/topology/internal/yaml"
)

var spoutKeys = []config.Field{
	{Name: "parallelism", Shape: parallelismShape, Doc: "A hint for the number of tasks."},
	{Name: "max_parallelism", Shape: parallelismShape, Doc: "Caps the tasks of the spout and of the bolts that share its parallelism."},
	{Name: "batch_size", Shape: countShape, Doc: "The most rows that a partition gives one batch."},
	{Name: "watermark", Shape: watermarkShape, Doc: "Turns on event time, as in watermark: {field: at, delay: 2s}."},
	wasKey,
}

var watermarkShape = config.Object(
	config.Field{Name: "field", Shape: config.String, Required: true, Doc: "The time field that says when each event happened."},
	config.Field{Name: "delay", Shape: config.Duration, Default: "0s", Doc: "How far behind a partition's greatest time an event may come."},
	config.Field{Name: "idle", Shape: config.Duration, Doc: "Stops waiting for a caught-up partition that stays silent this long."},
	config.Field{Name: "max_ahead", Shape: config.Duration, Doc: "Makes a time this far in the future a bad record."},
)

type spoutDef struct {
	yaml.Definition
	spout *Spout
	node  *node // made when a stream first reads the spout
}

// Read is the step of a spout's node, DRPC or not.
type Read struct{ Spout *Spout }

// keysOfAccess say how a spout's input is reached and paced, and so do not change its rows. Any
// other key is taken to, whichever plugin has it.
var keysOfAccess = []string{
	"parallelism", "max_parallelism", wasKey.Name, "batch_size", "follow", "settle", "on_change", "on_gap",
	"kind", "brokers", "group", "tls", "sasl", "url", "slot", "publication", "registry",
}

func (l *loader) readSpout(e config.Entry) *spoutDef {
	result := &spoutDef{spout: &Spout{Name: e.Key.Text(), Kind: UnknownSpout}}
	result.Key = e.Key
	name, ok := l.PluginType(e.Value, "spout", "", sortedNames(l.registry.Spouts))
	if !ok {
		return result
	}
	t := l.registry.Spouts[name]
	result.Value = e.Value.As(config.Object(slices.Concat([]config.Field{typeKey}, t.Options, spoutKeys)...))
	result.Plugin = t.Declaration
	result.spout.BatchSize = int(result.Value.Get("batch_size").Int())
	plugin := t.Configure(result.Value)
	if plugin == nil {
		l.Partial = true
		return result
	}
	result.spout.Kind = kindOf(plugin)
	if result.spout.Kind == UnknownSpout {
		result.Value.Get("type").Errorf("the plugin %q implements none of the kinds of spout", name)
	}
	if yaml.WithinFieldLimit(e.Key, plugin.Schema()) {
		result.spout.Plugin = plugin
		result.spout.Settings = result.Value.Digest("parallelism", "max_parallelism", wasKey.Name)
		result.spout.RowSettings = result.Value.Digest(keysOfAccess...)
		result.spout.Watermark = l.readWatermark(result.spout, result.Value.Get("watermark"))
	}
	return result
}

func (l *loader) readWatermark(spout *Spout, def config.Value) *Watermark {
	if !def.IsSet() {
		return nil
	}
	if spout.Updating() {
		diag.Errorf(def, "updating", "remove it; to group rows by time, use truncate_time and persistent_aggregate", "spout %q gives changes to a table, so it has no event time", spout.Name)
		return nil
	}
	w := l.readWatermarkKeys(l.ScopeOf(spout.Plugin.Schema(), fmt.Sprintf("spout %q", spout.Name)), def)
	if w != nil {
		w.Timeline = &Timeline{Spout: spout}
	}
	return w
}

// readWatermarkKeys returns a watermark that has no timeline yet, or nil after a mistake.
func (l *loader) readWatermarkKeys(fields yaml.Scope, def config.Value) *Watermark {
	for _, key := range []string{"idle", "max_ahead"} {
		if v := def.Get(key); v.IsSet() && v.IsValid() && v.Duration() == 0 {
			diag.Errorf(v, "value", "to turn it off, leave it out", "%s must be longer than 0s", key)
		}
	}
	name, field := def.Get("field"), -1
	if name.IsSet() && name.IsValid() {
		field = fields.Field(name)
	}
	if field < 0 || !wantTime(name, fields.Schema[field]) {
		l.Partial = true
		return nil
	}
	return &Watermark{
		EventTime: EventTime{Field: field},
		Delay:     def.Get("delay").Duration(), Idle: def.Get("idle").Duration(), MaxAhead: def.Get("max_ahead").Duration(),
	}
}

func kindOf(plugin plugins.Spout) SpoutKind {
	switch plugin.(type) {
	case plugins.BatchSpout, plugins.SharedSpout:
		return BatchSpout
	case plugins.RichSpout:
		return RichSpout
	case plugins.PartitionedSpout:
		return PartitionedSpout
	case plugins.OpaqueSpout:
		return OpaqueSpout
	case plugins.TridentSpout:
		return TridentSpout
	}
	return UnknownSpout
}

func (*Read) reads(int, []bool, []bool) {}

func (c *cursor) newSpoutNode(s *spoutDef, schema tuple.Schema) *node {
	n := c.newNode(&logical.Node{
		ID: ID{Kind: "spout", Name: s.spout.Name}, Span: s.Entry, Kind: logical.Spout, Output: logical.Output{Schema: slices.Clip(schema)},
		Parallelism: s.Value.Get("parallelism"), MaxParallelism: s.Value.Get("max_parallelism"),
	}, &Read{Spout: s.spout})
	s.spout.Node = n.planned
	if s.spout.Kind == DRPCSpout {
		n.Kind = logical.DRPCSpout
	}
	switch w := s.spout.Watermark; {
	case s.spout.Updating():
		n.Updating, n.timesHidden = true, true
		n.storeAs(ID{Kind: "spout", Name: s.spout.Name, Operation: "table"}, logical.Table{Key: s.Value.Get("key").Texts(), Fields: n.Schema})
	case w != nil:
		n.times = []EventTime{w.EventTime}
		n.storeAs(ID{Kind: "spout", Name: s.spout.Name, Operation: "watermark"}, logical.Watermark{})
	default:
		n.timesHidden = s.spout.Plugin == nil || s.Value.Get("watermark").IsSet() || !s.Value.Get("watermark").IsValid()
	}
	return n
}

func (s *Read) definition() string { return s.definitionUnder(s.Spout.Name) }

func (s *Read) named() ID { return ID{Kind: "spout", Name: s.Spout.Name} }

func (*Read) definitionUnder(name string) string { return "spout " + name }
