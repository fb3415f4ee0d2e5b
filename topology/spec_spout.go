package topology

import (
	"fmt"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
)

var spoutKeys = []config.Field{
	{Name: "parallelism", Shape: parallelismShape, Doc: "A hint for the number of tasks."},
	{Name: "max_parallelism", Shape: parallelismShape, Doc: "Caps the tasks of the spout and of the bolts that share its parallelism."},
	{Name: "batch_size", Shape: countShape, Doc: "The most rows that a partition gives one batch."},
	{Name: "watermark", Shape: watermarkShape, Doc: "Turns on event time, as in watermark: {field: at, delay: 2s}."},
}

var watermarkShape = config.Object(
	config.Field{Name: "field", Shape: config.String, Required: true, Doc: "The time field that says when each event happened."},
	config.Field{Name: "delay", Shape: config.Duration, Default: "0s", Doc: "How far behind a partition's greatest time an event may come."},
	config.Field{Name: "idle", Shape: config.Duration, Doc: "Stops waiting for a caught-up partition that stays silent this long."},
	config.Field{Name: "max_ahead", Shape: config.Duration, Doc: "Makes a time this far in the future a bad record."},
)

type spoutSpec struct {
	key    config.Value
	def    config.Value
	spout  *Spout
	vertex *vertex // made when a stream first reads the spout
}

func (s *spec) readSpout(e config.Entry) *spoutSpec {
	result := &spoutSpec{key: e.Key, spout: &Spout{Name: e.Key.Text(), Kind: UnknownSpout}}
	name, ok := s.pluginType(e.Value, "spout", "", sortedNames(s.registry.Spouts))
	if !ok {
		return result
	}
	t := s.registry.Spouts[name]
	result.def = e.Value.As(config.Object(slices.Concat([]config.Field{typeKey}, t.Options, spoutKeys)...))
	result.spout.BatchSize = int(result.def.Get("batch_size").Int())
	plugin := t.Configure(result.def)
	if plugin == nil {
		s.partial = true
		return result
	}
	if result.spout.Kind = kindOf(plugin); result.spout.Kind == UnknownSpout {
		result.def.Get("type").Errorf("the plugin %q implements none of the kinds of spout", name)
	}
	if withinFieldLimit(e.Key, plugin.Schema()) {
		result.spout.Plugin = plugin
		result.spout.Settings = result.def.Digest("parallelism", "max_parallelism")
		result.spout.Watermark = s.readWatermark(result.spout, result.def.Get("watermark"))
	}
	return result
}

func (s *spec) readWatermark(spout *Spout, def config.Value) *Watermark {
	name := def.Get("field")
	if !def.IsSet() {
		return nil
	}
	for _, key := range []string{"idle", "max_ahead"} {
		if v := def.Get(key); v.IsSet() && v.IsValid() && v.Duration() == 0 {
			report(v, "value", "to turn it off, leave it out", "%s must be longer than 0s", key)
		}
	}
	fields, field := s.scopeOf(spout.Plugin.Schema(), fmt.Sprintf("spout %q", spout.Name)), -1
	if name.IsSet() && name.IsValid() {
		field = fields.field(name)
	}
	if field < 0 || !wantTime(name, fields.schema[field]) {
		s.partial = true
		return nil
	}
	return &Watermark{
		EventTime: EventTime{field, &Timeline{Spout: spout}},
		Delay:     def.Get("delay").Duration(), Idle: def.Get("idle").Duration(), MaxAhead: def.Get("max_ahead").Duration(),
	}
}

func kindOf(plugin plugins.Spout) SpoutKind {
	switch plugin.(type) {
	case plugins.BatchSpout:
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

// executor returns Trident's name for what runs a spout of this kind.
func (k SpoutKind) executor() string {
	switch k {
	case BatchSpout:
		return "BatchSpoutExecutor"
	case RichSpout:
		return "RichSpoutBatchExecutor"
	case PartitionedSpout:
		return "PartitionedTridentSpoutExecutor"
	case OpaqueSpout:
		return "OpaquePartitionedTridentSpoutExecutor"
	case TridentSpout:
		return "TridentSpout"
	case DRPCSpout:
		return "BatchPerTupleSpout"
	default:
		return "unknown"
	}
}
