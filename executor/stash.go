package executor

import (
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/store"
)

// stash holds the bytes that a batch's record and parcels refer to until it has landed.
// Its run, whose buffers are many times as large, can so go on to another batch.
type stash struct{ bytes []byte }

func newStash() *stash { return new(stash) }

// adopt makes a record and outputs refer to the stash, in place of what it held before.
func (s *stash) adopt(record store.Record, outputs []pipeline.Output) {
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
	if s.bytes = s.bytes[:0]; size > cap(s.bytes) {
		s.bytes = make([]byte, 0, size+size/4)
	}
	for _, part := range parts {
		start := len(s.bytes)
		s.bytes = append(s.bytes, *part...)
		*part = slices.Clip(s.bytes[start:])
	}
}
