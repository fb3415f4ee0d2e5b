package operator

import "tridentctl/topology"

func joinWithinHolding(*node, *topology.JoinWithin) *Holding { return nil }

func newJoinWithin(_ *Run, n *node, _ *topology.JoinWithin) operator { return pass{n} }
