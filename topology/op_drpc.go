package topology

import (
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/internal/diag"
)

var sourceDRPC = &source{
	name:  "drpc",
	doc:   "Answers calls of a function. Each call is a batch of one tuple, with the field args.",
	shape: config.String,
	lower: lowerDRPC,
}

// Reply ends a DRPC batch group. The tuples of its last input are the answer.
type Reply struct{}

func lowerDRPC(c *cursor, args config.Value) {
	function := args.Text()
	if first, taken := c.loader.functions[function]; taken {
		diag.Errorf(args, "drpc", "to share the calls, read that stream with from", "DRPC function %q is already declared on line %d", function, first.Pos().Line)
	} else {
		c.loader.functions[function] = args
	}
	if function == "" || strings.Contains(function, "/") {
		diag.Errorf(args, "drpc", "it is one part of the route /drpc/FUNCTION/ARGS", "a function's name cannot be empty or hold a slash")
	}
	c.detail(function)
	c.startAt(&spoutDef{spout: &Spout{Name: function, Kind: DRPCSpout}}, tuple.Schema{{Name: "args", Type: tuple.String}}, true)
	c.drpc = function
	c.process(&Pass{})
}

func (*Reply) reads(side int, _, input []bool) {
	if side == 1 {
		markAll(input)
	}
}

func (*Reply) definition() string { return "" }
