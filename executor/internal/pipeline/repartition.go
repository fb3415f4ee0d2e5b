package pipeline

import (
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// repartition returns what sends chunks to the tasks of an edge's reader. No tuple
// moves: it only gets its task's number, and only if something will read that.
func repartition(inst *Instance, step *topology.Repartition, to edge, next Consumer) Consumer {
	count := to.reader.Tasks
	copies := 1
	if step.Grouping == topology.Broadcast {
		copies = count
	}
	if step.Grouping == topology.Identity {
		return next
	}
	choose := func(*tuple.Chunk, int) *tuple.Vector { return nil }
	if count > 1 && to.readsTask() {
		choose = taskChooser(inst, step, count)
	}
	var out tuple.Chunk
	return func(in *tuple.Chunk) error {
		out.Len, out.Columns = in.Len, append(out.Columns[:0], in.Columns...)
		for nth := range copies {
			out.Columns[len(out.Columns)-1] = choose(in, nth)
			if err := next(&out); err != nil {
				return err
			}
		}
		return nil
	}
}

// taskChooser returns what gives the tasks for the nth copy of a chunk.
func taskChooser(inst *Instance, step *topology.Repartition, count int) func(in *tuple.Chunk, nth int) *tuple.Vector {
	var tasks TaskColumn
	switch step.Grouping {
	case topology.ByFields:
		var key []*tuple.Vector
		return func(in *tuple.Chunk, _ int) *tuple.Vector {
			key = Pick(key, in, step.Fields)
			return tasks.ByKey(key, in.Len, count)
		}
	case topology.Shuffle, topology.LocalOrShuffle:
		// The turn starts again with each part, or it would depend on the instances.
		var turn, partStarts int
		return func(in *tuple.Chunk, _ int) *tuple.Vector {
			if partStarts != inst.partStarts {
				turn, partStarts = inst.Part+int(inst.Run.Batch.Txid%uint64(count)), inst.partStarts
			}
			turn += in.Len
			return tasks.InTurn(turn-in.Len, in.Len, count)
		}
	default:
		return func(in *tuple.Chunk, nth int) *tuple.Vector { return tasks.All(nth, in.Len) }
	}
}
