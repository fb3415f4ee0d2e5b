package topology

import (
	"slices"

	"tridentctl/plugins/config"
)

// operation is all that the planner knows of one item of `operations`.
type operation struct {
	name, usage, doc string
	shape            config.Shape
	bare             bool // it takes no value
	groupable        bool // it may follow group_by
	keepsKey         bool // it gives at most one tuple for each, so a unique key stays unique
	// takesUpdates is set if it may follow an updating stream. Otherwise instead says what to write.
	takesUpdates bool
	instead      string
	// writes and queries, if set, return the name of the operation's state.
	writes, queries func(args config.Value) config.Value
	// lower checks the operation against the stream's fields and adds its node. It
	// adds it after a mistake too, so that the rest of the file can be checked.
	lower func(c *cursor, u use)
}

var operations = slices.Concat([]*operation{
	opEach, opMap, opFilter, opProject, opExplode, opPeek, opFunction, opName, opParallelism,
	opGroupBy, opPartitionAggregate, opAggregate, opPersistentAggregate,
	opStateQuery, opFirstN, opTop, opWatermark, opWindow, opOver, opPartitionPersist, opDedupe, opSink,
}, opRepartitions)

// source is a way for a stream to start.
type source struct {
	name, doc string
	shape     config.Shape
	// inputs returns the names of the spouts and streams that it reads.
	inputs func(args config.Value) []config.Value
	// readsState is set if its value names a state.
	readsState bool
	lower      func(c *cursor, args config.Value)
}

var sources = []*source{sourceFrom, sourceDRPC, sourceMerge, sourceJoin, sourceChanges}

func findOperation(name string) *operation {
	if i := slices.IndexFunc(operations, func(op *operation) bool { return op.name == name }); i >= 0 {
		return operations[i]
	}
	return nil
}

func operationNames(keep func(*operation) bool) []string {
	var names []string
	for _, op := range operations {
		if keep(op) {
			names = append(names, op.name)
		}
	}
	return names
}

func stateKey(args config.Value) config.Value { return args.Get("state") }
