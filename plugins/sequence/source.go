package sequence

import (
	"context"
	"encoding/binary"
	"errors"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

const (
	// numberBytes is what a number counts for against batch.max_bytes: about a short line of text.
	numberBytes  = 64
	pieceNumbers = 32 * tuple.ChunkRows
)

var errBadPosition = errors.New("the stored position is not that of a sequence; rename the spout without `was`, or run `state reset`")

// A source's position is the next number, as a varint, so that a changed start
// repeats nothing.
type source struct {
	spout
	atEnd         plugins.Progress
	endAfterBatch bool
	pace          *pace // nil if there is no rate
	reached       int64 // the number after the last batch begun
}

func (s *source) next(at plugins.Position) (int64, error) {
	n, size := binary.Varint(at)
	switch {
	case size != len(at):
		return 0, errBadPosition
	case size == 0:
		return s.start, nil
	default:
		return max(n, s.start), nil
	}
}

func (s *source) Begin(_ context.Context, _ uint64, from plugins.Position, limit plugins.Limit) (plugins.Position, plugins.Progress, error) {
	first, err := s.next(from)
	if s.reached = first; err != nil || first >= s.end {
		return from, s.atEnd, err
	}
	count := int64(min(uint64(s.end-first), uint64(max(1, limit.Bytes/numberBytes))))
	if limit.Rows > 0 {
		count = min(count, int64(limit.Rows))
	}
	progress := plugins.Ready
	if s.pace != nil {
		count, progress = s.pace.allow(first, count)
	}
	if count == 0 {
		return from, progress, nil
	}
	if s.endAfterBatch {
		s.end, s.atEnd, s.endAfterBatch = first+count, plugins.CaughtUp, false
	}
	if s.reached += count; s.reached == s.end {
		progress = s.atEnd
	}
	return binary.AppendVarint(nil, first+count), progress, nil
}

// Emit gives each task one run of the batch, in the order of the tasks.
func (s *source) Emit(_ context.Context, from, to plugins.Position, task, tasks int) ([]plugins.Piece, error) {
	first, fromErr := s.next(from)
	end, toErr := s.next(to)
	if err := errors.Join(fromErr, toErr); err != nil {
		return nil, errBadPosition
	}
	share, spare := (end-first)/int64(tasks), (end-first)%int64(tasks)
	first += share*int64(task) + min(int64(task), spare)
	if int64(task) < spare {
		share++
	}
	var pieces []plugins.Piece
	for done := int64(0); done < share; done += pieceNumbers {
		pieces = append(pieces, piece{first: first + done, count: int(min(share-done, pieceNumbers))})
	}
	return pieces, nil
}

func (*source) Success(uint64) {}

func (s *source) Close() error {
	if s.pace != nil {
		s.pace.stop()
	}
	return nil
}

// A piece makes its numbers only when it is decoded.
type piece struct {
	first int64
	count int
}

func (p piece) Size() int { return numberBytes * p.count }
func (p piece) Release()  {}

func (p piece) Decode(out plugins.Collector) error {
	chunk := tuple.NewChunk(schema)
	numbers := chunk.Columns[0]
	for done := 0; done < p.count; done += chunk.Len {
		chunk.Len = min(p.count-done, tuple.ChunkRows)
		numbers.Resize(chunk.Len)
		for i := range numbers.Ints {
			numbers.Ints[i] = p.first + int64(done+i)
		}
		if err := out.Emit(chunk); err != nil {
			return err
		}
	}
	return nil
}
