package topology

import (
	"slices"
	"sync"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr"
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/yaml"
)

// sinkValues is the expressions of a plugins.ComputingSink, as compiled for one writer.
type sinkValues struct {
	programs   []*expr.Program
	evaluators sync.Pool // of []*expr.Evaluator
}

// compileValues returns nil if the sink has no expressions. After a mistake, ok is false.
func (k *sinkDef) compileValues(in yaml.Scope) (values *sinkValues, ok bool) {
	sink, computes := k.sink.Plugin.(plugins.ComputingSink)
	if !computes || len(sink.Expressions()) == 0 {
		return nil, true
	}
	values = &sinkValues{}
	for _, v := range sink.Expressions() {
		program := in.Compile(v)
		if program != nil && program.ReadsClock() && !in.Updating {
			diag.Errorf(v, "sink", "compute it before the write, as in each: {sent: now()}", "a sink's expression cannot use now()")
		}
		values.programs = append(values.programs, program)
	}
	return values, !slices.Contains(values.programs, nil)
}

// before returns an encoder that gives encode the values after the fields. A tuple whose
// value fails is rejected, but a deletion must not be lost and gets nil.
func (s *sinkValues) before(encode plugins.Encoder, isDeletion bool) plugins.Encoder {
	if s == nil || encode == nil {
		return encode
	}
	return func(dst []byte, tuples *tuple.Chunk, reject func(int, error) error) (_ []byte, err error) {
		evaluators, _ := s.evaluators.Get().(*[]*expr.Evaluator)
		if evaluators == nil {
			evaluators = new([]*expr.Evaluator)
			for _, program := range s.programs {
				*evaluators = append(*evaluators, program.NewEvaluator())
			}
		}
		defer s.evaluators.Put(evaluators)
		extended, failures := evaluate(*evaluators, tuples)
		if isDeletion || len(failures) == 0 {
			return encode(dst, extended, reject)
		}
		for row := 0; row < tuples.Len && err == nil; row++ {
			if cause := failures[row]; cause != nil {
				err = reject(row, cause)
			} else {
				dst, err = encode(dst, extended.Window(row, row+1), func(_ int, cause error) error { return reject(row, cause) })
			}
		}
		return dst, err
	}
}

// evaluate returns the tuples with a column for each value, which is nil where it failed.
func evaluate(evaluators []*expr.Evaluator, tuples *tuple.Chunk) (*tuple.Chunk, map[int]error) {
	extended, causes := &tuple.Chunk{Len: tuples.Len, Columns: slices.Clip(tuples.Columns)}, map[int]error{}
	for _, evaluator := range evaluators {
		values, failures := evaluator.Eval(tuples, 0)
		if len(failures) > 0 {
			lent := values
			values = tuple.NewVector(lent.Type)
			values.AppendRows(lent, tuple.Sequence(tuples.Len))
		}
		for _, failure := range failures {
			values.SetNil(failure.Row)
			causes[failure.Row] = failure.Err
		}
		extended.Columns = append(extended.Columns, values)
	}
	return extended, causes
}
