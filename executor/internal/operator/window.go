package operator

import "tridentctl/topology"

func windowHolding(*node, *topology.Window) *Holding { return nil }

func newWindow(_ *Run, n *node, _ *topology.Window) operator { return pass{n} }
