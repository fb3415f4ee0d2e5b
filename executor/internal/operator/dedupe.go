package operator

import "tridentctl/topology"

func dedupeHolding(*node, *topology.Dedupe) *Holding { return nil }

func newDedupe(_ *Run, n *node, _ *topology.Dedupe) operator { return pass{n} }
