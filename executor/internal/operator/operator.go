// Package operator maps the steps of a plan to operators. The stateless ones are here, one
// to a file, and each family of the others has a package below this one.
package operator

import (
	"fmt"

	"tridentctl/executor/internal/operator/aggregate"
	"tridentctl/executor/internal/operator/function"
	"tridentctl/executor/internal/operator/join"
	"tridentctl/executor/internal/operator/lookup"
	"tridentctl/executor/internal/operator/over"
	"tridentctl/executor/internal/operator/rank"
	"tridentctl/executor/internal/operator/read"
	"tridentctl/executor/internal/operator/window"
	"tridentctl/executor/internal/operator/write"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/topology"
)

// NewProgram prepares a batch group to be run.
func NewProgram(group *topology.BatchGroup, policy topology.ErrorPolicy) *pipeline.Program {
	return pipeline.Compile(group, policy, define)
}

// define maps each kind of step to its operator.
func define(n *pipeline.Node) pipeline.Definition {
	switch step := n.Step.(type) {
	case *topology.Pass, *topology.Repartition:
		return pipeline.Stateless(pass{n}.open)
	case *topology.Each:
		return pipeline.Stateless(each{n, step}.open)
	case *topology.Map:
		return pipeline.Stateless(mapper{n, step}.open)
	case *topology.Project:
		return pipeline.Stateless(project{n, [][]int{step.Fields}}.open)
	case *topology.Merge:
		return pipeline.Stateless(project{n, step.Fields}.open)
	case *topology.Filter:
		return pipeline.Stateless(filter{n, step}.open)
	case *topology.Explode:
		return pipeline.Stateless(explode{n, step}.open)
	case *topology.Peek:
		return pipeline.Stateless(peek{n, step}.open)

	case *topology.Read:
		return read.Define(n, step.Spout)
	case *topology.AssignWatermark:
		return read.DefineWatermark(n, step)
	case *topology.Aggregate:
		return aggregate.Define(n, step)
	case *topology.PersistentAggregate:
		return aggregate.DefinePersistent(n, step)
	case *topology.PartitionPersist:
		return aggregate.DefineUpsert(n, step)
	case *topology.Changes:
		return aggregate.DefineChanges(n, step)
	case *topology.Lookup:
		return lookup.Define(n, step)
	case *topology.Scan:
		return lookup.DefineScan(n, step)
	case *topology.FirstN:
		return rank.DefineFirstN(n, step)
	case *topology.Top:
		return rank.DefineTop(n, step)
	case *topology.JoinForever:
		return join.DefineForever(n, step)
	case *topology.Join:
		return join.Define(n, step)
	case *topology.JoinWithin:
		return join.DefineInterval(n, step)
	case *topology.Window:
		return window.Define(n, step)
	case *topology.Over:
		return over.Define(n, step)
	case *topology.Dedupe:
		return over.DefineDedupe(n, step)
	case *topology.Function:
		return function.Define(n, step)
	case *topology.Write:
		return write.Define(n, step)
	case *topology.Reply:
		return write.DefineReply(n)
	}
	panic(fmt.Sprintf("no operator runs a %T", n.Step))
}
