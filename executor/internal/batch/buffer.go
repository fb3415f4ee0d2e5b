package batch

import (
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/store"
)

// bytesPerCopier is the least copying that is worth waking another worker for.
const bytesPerCopier = 1 << 20

// recordBuffer holds the bytes of a batch's record and deliveries until the batch is complete.
// That frees its run, whose buffers are many times as large, for another batch.
type recordBuffer struct {
	sections []byte
	outputs  pipeline.Arrays
}

func newRecordBuffer() *recordBuffer { return new(recordBuffer) }

// adopt takes over a run's outputs, and makes a record refer to copies. It drops what it held before.
func (b *recordBuffer) adopt(run *pipeline.Run, record store.Record) error {
	run.KeepOutputs(&b.outputs)
	starts := make([]int, len(record)+1)
	for i := range record {
		starts[i+1] = starts[i] + len(record[i].Data)
	}
	size := starts[len(record)]
	if size > len(b.sections) {
		b.sections = make([]byte, size+size/4)
	}
	copiers := 1 + size/bytesPerCopier
	return run.EachPart(copiers, func(copier int) error {
		for i := copier; i < len(record); i += copiers {
			record[i].Data = append(b.sections[starts[i]:starts[i]:starts[i+1]], record[i].Data...)
		}
		return nil
	})
}

// sizeOf returns the bytes that a batch has to log.
func sizeOf(record store.Record, outputs []pipeline.Output) (size int) {
	for _, section := range record {
		size += len(section.Data)
	}
	for _, output := range outputs {
		for _, part := range output.Parts {
			size += len(part)
		}
	}
	return size
}
