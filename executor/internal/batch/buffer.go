package batch

import (
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/store"
)

// recordBuffer holds the bytes of a batch's record and deliveries until the batch is complete.
// That frees its run, whose buffers are many times as large, for another batch.
type recordBuffer struct{ bytes []byte }

func newRecordBuffer() *recordBuffer { return new(recordBuffer) }

// adopt makes a record and outputs refer to copies in the buffer, which drops what it held before.
func (b *recordBuffer) adopt(record store.Record, outputs []pipeline.Output) {
	var parts []*[]byte
	for i := range record {
		parts = append(parts, &record[i].Data)
	}
	for i := range outputs {
		outputs[i].Parts = slices.Clone(outputs[i].Parts)
		for j := range outputs[i].Parts {
			parts = append(parts, &outputs[i].Parts[j])
		}
	}
	size := 0
	for _, part := range parts {
		size += len(*part)
	}
	b.bytes = b.bytes[:0]
	if size > cap(b.bytes) {
		b.bytes = make([]byte, 0, size+size/4)
	}
	for _, part := range parts {
		start := len(b.bytes)
		b.bytes = append(b.bytes, *part...)
		*part = slices.Clip(b.bytes[start:])
	}
}
