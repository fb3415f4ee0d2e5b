package topology

import (
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/logical"
	"tridentctl/topology/internal/yaml"
)

var (
	parallelismShape = config.IntBetween(1, yaml.MaxParallelism)
	countShape       = config.IntBetween(1, math.MaxInt32)
	namesShape       = config.ListOf(config.String)
)

var fileKeys = []config.Field{
	{Name: "name", Shape: config.String, Doc: "Names the state folder. The default is the file's name without its extension."},
	{Name: "spouts", Shape: config.MapOf(config.Raw), Doc: "Where tuples come from."},
	{Name: "states", Shape: config.MapOf(config.Raw), Doc: "What is kept or looked up across batches."},
	{Name: "sinks", Shape: config.MapOf(config.Raw), Doc: "Where tuples go."},
	{Name: "streams", Shape: config.MapOf(config.Raw), Required: true, Doc: "Each stream has a source, such as from: SPOUT, and a list of operations."},
	{Name: "on_error", Shape: config.String, Default: "fail", Doc: "What a bad record or a failed expression does: fail, skip, or a sink for dead letters."},
	{Name: "batch", Doc: "How input is cut into batches.", Shape: config.Object(
		config.Field{Name: "max_bytes", Shape: config.Size, Default: "16MiB", Doc: "The input in a full batch."},
		config.Field{Name: "interval", Shape: config.Duration, Default: "20ms", Doc: "The least time between batches that are not full."},
		config.Field{Name: "pending", Shape: config.IntBetween(1, 1024), Default: "4", Doc: "The batches in flight."},
	)},
}

// loader reads a topology file into a logical plan.
type loader struct {
	*yaml.File
	registry *plugins.Registry
	name     string
	batch    BatchSettings
	onError  ErrorPolicy
	spouts   yaml.Namespace[spoutDef]
	states   yaml.Namespace[stateDef]
	sinks    yaml.Namespace[sinkDef]
	streams  yaml.Namespace[streamDef]

	plan      logical.Plan
	nodes     []*node                 // one for each of the plan's
	functions map[string]config.Value // where each DRPC function is declared
}

// readDefinitions reads every section, and connects nothing yet.
func readDefinitions(file string, doc *config.Document, registry *plugins.Registry) (*loader, bool) {
	raw := doc.Root()
	if raw.IsNull() {
		raw.Report(config.Diagnostic{Rule: "required", Message: "the file is empty", Hint: "a topology needs at least `streams`"})
		return nil, false
	}
	root := raw.WithoutPrefix("x-").As(config.Object(fileKeys...))
	if !root.IsValid() || !yaml.WithinLimits(root) {
		return nil, false
	}
	batch := root.Get("batch")
	l := &loader{
		File: &yaml.File{Doc: doc}, functions: map[string]config.Value{}, registry: registry, name: readName(root.Get("name"), file),
		batch: BatchSettings{batch.Get("max_bytes").Size(), batch.Get("interval").Duration(), int(batch.Get("pending").Int())},
	}
	l.spouts.Read("spout", root.Get("spouts"), l.readSpout)
	l.states.Read("state", root.Get("states"), l.readState)
	l.sinks.Read("sink", root.Get("sinks"), l.readSink)
	l.addStdout(root)
	l.refuseSharing()
	l.streams.Read("stream", root.Get("streams"), l.readStream)
	if streams := root.Get("streams"); len(l.streams.All) == 0 {
		streams.Errorf("a topology needs at least one stream")
		l.Uncertain = true
	}
	l.readErrorPolicy(root.Get("on_error"))
	return l, true
}

func (l *loader) refuseSharing() {
	var spouts, sinks []yaml.Definition
	for _, spout := range l.spouts.All {
		spouts = append(spouts, spout.Definition)
	}
	for _, sink := range l.sinks.All {
		sinks = append(sinks, sink.Definition)
	}
	yaml.RefuseSharing(spouts, sinks)
}

func readName(v config.Value, file string) string {
	if !v.IsSet() {
		base := filepath.Base(file)
		if name := strings.TrimSuffix(base, filepath.Ext(base)); strings.Trim(name, ".") != "" {
			return name
		}
		return "topology"
	}
	name := v.Text()
	if strings.Trim(name, ".") == "" || strings.ContainsAny(name, `/\`) || strings.ContainsFunc(name, unicode.IsControl) {
		diag.Errorf(v, "value", "it names the state folder, so it cannot be empty, be only dots, or hold a slash", "%.60q cannot name a topology", name)
	}
	return name
}

var typeKey = config.Field{Name: "type", Shape: config.String, Doc: "Picks the plugin."}

func sortedNames[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }
