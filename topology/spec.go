package topology

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
)

var (
	parallelismShape = config.IntBetween(1, maxParallelism)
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

// spec is a topology file with every definition read, and nothing connected yet.
type spec struct {
	doc      *config.Document
	registry *plugins.Registry
	name     string
	batch    BatchSettings
	onError  ErrorPolicy
	spouts   namespace[spoutSpec]
	states   namespace[stateSpec]
	sinks    namespace[sinkSpec]
	streams  namespace[streamSpec]

	// vague is set once the graph may differ from what the user meant. Checks of
	// the whole graph then keep quiet, since they would only report consequences.
	vague bool
	// partial is set once a type, an expression or a plugin is unknown.
	partial bool

	programBytes int
}

func readSpec(file string, doc *config.Document, registry *plugins.Registry) (*spec, bool) {
	raw := doc.Root()
	if raw.IsNull() {
		raw.Report(config.Diagnostic{Rule: "required", Message: "the file is empty", Hint: "a topology needs at least `streams`"})
		return nil, false
	}
	root := raw.WithoutPrefix("x-").As(config.Object(fileKeys...))
	if !root.IsValid() || !withinLimits(root) {
		return nil, false
	}
	batch := root.Get("batch")
	s := &spec{
		doc: doc, registry: registry, name: readName(root.Get("name"), file),
		batch: BatchSettings{batch.Get("max_bytes").Size(), batch.Get("interval").Duration(), int(batch.Get("pending").Int())},
	}
	s.spouts.read("spout", root.Get("spouts"), s.readSpout)
	s.states.read("state", root.Get("states"), s.readState)
	s.sinks.read("sink", root.Get("sinks"), s.readSink)
	s.addStdout(root)
	s.refuseSharing()
	s.streams.read("stream", root.Get("streams"), s.readStream)
	if streams := root.Get("streams"); len(s.streams.all) == 0 {
		streams.Errorf("a topology needs at least one stream")
		s.vague = true
	}
	s.readErrorPolicy(root.Get("on_error"))
	return s, true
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
		report(v, "value", "it names the state folder, so it cannot be empty, be only dots, or hold a slash", "%.60q cannot name a topology", name)
	}
	return name
}

// namespace holds the definitions of one section.
type namespace[T any] struct {
	kind   string
	names  []string
	all    []*T // in file order
	byName map[string]*T
	unread bool // the section itself was a mistake, so any name may be in it
}

func (n *namespace[T]) read(kind string, section config.Value, read func(config.Entry) *T) {
	n.kind, n.byName, n.unread = kind, map[string]*T{}, !section.IsValid()
	for _, e := range section.Entries() {
		if e.Key.Text() == "" {
			e.Key.Errorf("a %s needs a name", kind)
		}
		n.add(e.Key.Text(), read(e))
	}
}

func (n *namespace[T]) add(name string, definition *T) {
	n.names, n.all, n.byName[name] = append(n.names, name), append(n.all, definition), definition
}

// find returns the definition that v names, or reports that there is none.
func (n *namespace[T]) find(s *spec, v config.Value) *T {
	if found := n.byName[v.Text()]; found != nil {
		return found
	}
	s.vague, s.partial = true, true
	if !n.unread {
		s.reportUnknown(v, n.kind, n.names, fmt.Sprintf("declare it under `%ss`", n.kind))
	}
	return nil
}

// reportUnknown reports a name that is not among the known ones.
func (s *spec) reportUnknown(v config.Value, kind string, known []string, hintIfNone string) {
	if s.doc.Saturated() {
		known = nil
	}
	hint := hintIfNone
	if len(known) > 0 {
		hint = "choose from: " + config.Listing(known)
	}
	report(v, "unknown-name", hint, "unknown %s %.60q%s", kind, v.Text(), config.Suggest(v.Text(), known))
}

// pluginType reads a definition's `type`. A definition's other keys depend on it.
func (s *spec) pluginType(def config.Value, kind, fallback string, known []string) (string, bool) {
	def = def.As(config.MapOf(config.Raw))
	v := def.Get("type").As(config.String)
	switch {
	case !def.IsValid() || !v.IsValid():
	case !v.IsSet() && fallback != "":
		return fallback, true
	case !v.IsSet():
		report(def, "required", "choose from: "+config.Listing(known), "this %s needs the key \"type\"", kind)
	case !slices.Contains(known, v.Text()):
		s.reportUnknown(v, kind+" type", known, "")
	default:
		return v.Text(), true
	}
	s.partial = true
	return "", false
}

var typeKey = config.Field{Name: "type", Shape: config.String, Doc: "Picks the plugin."}

func sortedNames[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

func report(v config.Value, rule, hint, format string, args ...any) {
	v.Report(config.Diagnostic{Rule: rule, Message: fmt.Sprintf(format, args...), Hint: hint})
}

func warn(v config.Value, rule, hint, format string, args ...any) {
	v.Report(config.Diagnostic{Severity: config.Warning, Rule: rule, Message: fmt.Sprintf(format, args...), Hint: hint})
}
