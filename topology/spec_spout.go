package topology

import (
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
)

var spoutKeys = []config.Field{
	{Name: "parallelism", Shape: parallelismShape, Doc: "A hint for the number of tasks."},
	{Name: "max_parallelism", Shape: parallelismShape, Doc: "Caps the tasks of the spout and of the bolts that share its parallelism."},
	{Name: "batch_size", Shape: countShape, Doc: "The most rows that a partition gives one batch."},
}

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
	}
	return result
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

// Executor returns Trident's name for what runs a spout of this kind.
func (k SpoutKind) Executor() string {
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
