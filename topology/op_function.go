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

var opFunction = &operation{
	name: "function", usage: "function: {type: exec, command: [PROGRAM], input: [FIELD], output: {FIELD: TYPE}}",
	doc:          "Runs a program or a Go plugin, which gives any number of tuples for each one.",
	shape:        config.Raw, // the keys depend on the type
	takesUpdates: true,
	lower:        lowerFunction,
}

var (
	functionInputKey = config.Field{Name: "input", Shape: config.ListOf(config.String),
		Doc: "The fields that the function is given, in order. The default is all."}
	functionOutputKey = config.Field{Name: "output", Shape: config.MapOf(config.String),
		Doc: "Renames the function's fields: a name and the type for each, in order."}
)

// Function is the step of `function`. Its output is the input, with each result's
// fields added or replacing those of the same name.
type Function struct {
	Plugin  plugins.Function
	Input   []int
	Targets []int // a position in the output for each field of a result

	settings string // a digest of its type and options
}

// HasTasks reports whether each task has its own instance of the function.
func (s *Function) HasTasks() bool {
	_, hasTasks := s.Plugin.(plugins.TaskFunction)
	return hasTasks
}

// functionKeys returns every key that a function of some type takes.
func functionKeys(t plugins.FunctionType) []config.Field {
	keys := slices.Concat([]config.Field{typeKey, functionInputKey}, t.Options)
	if !declaresOutput(t) {
		keys = append(keys, functionOutputKey)
	}
	return keys
}

func declaresOutput(t plugins.FunctionType) bool {
	return slices.ContainsFunc(t.Options, func(f config.Field) bool { return f.Name == functionOutputKey.Name })
}

func lowerFunction(c *cursor, u use) {
	step := &Function{}
	if !c.configureFunction(step, u.args) {
		c.Open, c.File.Partial = true, true
	}
	if step.HasTasks() {
		c.refuseIfUpdating(u.key, "run it before the state whose changes are read, or write it with each, or as a pure function in Go",
			"a function that may keep state or have effects")
	}
	c.stream.hasEffect = c.stream.hasEffect || step.HasTasks() // it may write somewhere itself
	c.process(step)
}

// configureFunction fills in the step, and reports whether its fields are known.
func (c *cursor) configureFunction(step *Function, args config.Value) bool {
	name, ok := c.File.PluginType(args, "function", "", sortedNames(c.loader.registry.Functions))
	if !ok {
		return false
	}
	c.detail(name)
	t := c.loader.registry.Functions[name]
	def := args.As(config.Object(functionKeys(t)...))
	step.settings = def.Digest("input", "output")
	step.Input, ok = c.functionInput(def.Get("input"))
	if !ok {
		return false
	}
	step.Plugin = t.Configure(def, c.Schema.Pick(step.Input))
	switch step.Plugin.(type) {
	case plugins.PureFunction, plugins.TaskFunction:
	case nil:
		return false
	default:
		def.Get("type").Errorf("the plugin %q implements neither kind of function", name)
		return false
	}
	fields := step.Plugin.Schema()
	if output := def.Get("output"); output.IsSet() && !declaresOutput(t) {
		fields = renamed(fields, output)
		if fields == nil {
			return false
		}
	}
	for _, f := range fields {
		step.Targets = append(step.Targets, c.Put(def, f))
	}
	return true
}

// functionInput returns the positions of a function's input, and whether its types are known.
func (c *cursor) functionInput(list config.Value) ([]int, bool) {
	if !list.IsSet() {
		return yaml.OtherFields(c.Schema, nil), c.IsComplete()
	}
	positions, ok := c.Fields(list)
	return positions, ok && !slices.ContainsFunc(c.Schema.Pick(positions), yaml.IsUnknown)
}

// renamed gives fields the names in output, or returns nil if those do not fit.
func renamed(fields tuple.Schema, output config.Value) tuple.Schema {
	hint := "the function gives " + yaml.Describe(fields)
	if len(output.Entries()) != len(fields) {
		diag.Errorf(output, "value", hint, "output needs one entry for each of the function's fields")
		return nil
	}
	result := slices.Clone(fields)
	for i, e := range output.Entries() {
		if e.Key.Text() == "" {
			e.Key.Errorf("a field needs a name")
		}
		t, written := fields[i].Type, e.Value.Text()
		if written != t.String() && (written != "list" || !t.IsList()) {
			diag.Errorf(e.Value, "type", hint, "field %q is %s", e.Key.Text(), yaml.Article(t))
		}
		result[i].Name = e.Key.Text()
	}
	return result
}

func (s *Function) reads(_ int, output, input []bool) {
	kept := slices.Clone(output)
	for _, target := range s.Targets {
		kept[target] = false
	}
	markKept(input, kept)
	markFields(input, s.Input)
}

func (s *Function) copied(_, field int) int {
	if slices.Contains(s.Targets, field) {
		return -1
	}
	return field
}

func (s *Function) definition() string {
	return fmt.Sprint("function ", s.settings, s.Input, s.Targets)
}
