package operator

import "tridentctl/topology"

func overHolding(*node, *topology.Over) *Holding { return nil }

func newOver(_ *Run, n *node, _ *topology.Over) operator { return pass{n} }
