package write

import (
	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins/tuple"
)

// DefineReply returns the operator that encodes the answer to a DRPC request.
func DefineReply(n *pipeline.Node) pipeline.Definition {
	return pipeline.Stateless(func(inst *pipeline.Instance, side int) pipeline.Consumer {
		if side != len(n.Inputs)-1 {
			return pipeline.Discard // the return address is of no use in-process: the caller is waiting
		}
		tuples := inst.OutputBuffer(n, nil)
		return func(in *tuple.Chunk) error {
			fields := tuple.Chunk{Len: in.Len, Columns: in.Columns[:n.Inputs[side].Width()]}
			for row := range in.Len {
				before := len(tuples.Bytes)
				tuples.Bytes = append(fields.FormatArray(tuples.Bytes, row), ',')
				if err := inst.Run.Hold(len(tuples.Bytes) - before); err != nil {
					return err
				}
			}
			return nil
		}
	})
}
