package topology

// completeDRPC joins each DRPC group's result with the address that it goes back to.
func (p *planner) completeDRPC() {
	for _, g := range p.groups {
		if g.Kind != DRPCKind {
			continue
		}
		function := g.first.spout.spout.Name
		keep := p.addPass(g.first)
		keep.origin = &origin{label: "drpc " + function + ": keep the return address", last: keep}
		address := p.addPartition(keep, BatchGlobal, nil)

		last := g.last
		if last.role == partitionRole {
			last = p.addPass(last)
		}
		result := p.addPartition(last, BatchGlobal, nil)

		reply := p.addVertex(processorRole, &Reply{}, result.Schema, address, result)
		reply.origin = &origin{label: "drpc " + function + ": reply", last: reply}
		p.streams.byName[g.last.Stream].hasEffect = true
	}
}

func (*Reply) reads(side int, _, input []bool) {
	if side == 1 {
		markAll(input)
	}
}
