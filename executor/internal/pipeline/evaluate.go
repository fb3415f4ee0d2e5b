package pipeline

import (
	"slices"

	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr"
)

// Evaluation computes some expressions over chunks in one instance, and rejects the
// tuples for which one fails.
type Evaluation struct {
	instance   *Instance
	node       *Node
	fields     tuple.Schema // of the chunks
	evaluators []*expr.Evaluator
	Values     []*tuple.Vector

	failed    []bool
	survivors []uint32
	rest      View
}

// NewEvaluation returns an evaluation of programs over chunks with the given fields.
func NewEvaluation(inst *Instance, n *Node, fields tuple.Schema, programs ...*expr.Program) *Evaluation {
	e := &Evaluation{instance: inst, node: n, fields: fields, Values: make([]*tuple.Vector, len(programs))}
	for _, program := range programs {
		e.evaluators = append(e.evaluators, program.NewEvaluator())
	}
	return e
}

// Feed returns a consumer that fills e.Values and then calls next with the tuples that
// they belong to: the chunk less those that were rejected, unless that leaves none.
// A chunk whose values are together too large is cut, and next gets each part in turn.
func (e *Evaluation) Feed(next Consumer) Consumer {
	return func(chunk *tuple.Chunk) error {
		for start, size := 0, chunk.Len; start < chunk.Len; {
			part := chunk
			if size < chunk.Len {
				part = chunk.Window(start, min(start+size, chunk.Len))
			}
			failures, fits := e.evaluate(part)
			if !fits {
				size = part.Len / 2
				continue
			}
			start += part.Len
			part, err := e.reject(part, failures)
			if err == nil && part.Len > 0 {
				err = next(part)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// reject returns the chunk less the tuples that failed, and drops those from e.Values.
func (e *Evaluation) reject(chunk *tuple.Chunk, failures []expr.Failure) (*tuple.Chunk, error) {
	if len(failures) == 0 {
		return chunk, nil
	}
	e.failed = slices.Grow(e.failed[:0], chunk.Len)[:chunk.Len]
	clear(e.failed)
	slices.SortStableFunc(failures, func(a, b expr.Failure) int { return a.Row - b.Row })
	for _, failure := range failures {
		if !e.failed[failure.Row] {
			e.failed[failure.Row] = true
			if err := e.instance.RejectRow(e.node, e.fields, chunk, failure.Row, failure.Err); err != nil {
				return nil, err
			}
		}
	}
	return e.dropFailed(chunk), nil
}

func (e *Evaluation) evaluate(chunk *tuple.Chunk) (all []expr.Failure, fits bool) {
	for i, evaluator := range e.evaluators {
		values, failures, fits := evaluator.TryEval(chunk, e.instance.Run.Batch.Now)
		if !fits {
			return nil, false
		}
		e.Values[i], all = values, append(all, failures...)
	}
	return all, true
}

func (e *Evaluation) dropFailed(chunk *tuple.Chunk) *tuple.Chunk {
	e.survivors = e.survivors[:0]
	for row, failed := range e.failed {
		if !failed {
			e.survivors = append(e.survivors, uint32(row))
		}
	}
	width := len(chunk.Columns)
	both := e.rest.Of(&tuple.Chunk{Columns: slices.Concat(chunk.Columns, e.Values)}, e.survivors, nil)
	copy(e.Values, both.Columns[width:])
	return &tuple.Chunk{Len: both.Len, Columns: both.Columns[:width]}
}
