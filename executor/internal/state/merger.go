package state

import (
	"errors"
	"math"
	"sync"

	"tridentctl/executor/internal/state/layers"
	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/sstable"
)

// merger is the merge operator of a Keyed, and lends out the stacks that reading runs takes.
type merger struct {
	shape  layers.Shape
	stacks sync.Pool
}

func newMerger(layout *Layout) *merger {
	return &merger{shape: layers.Shape{Aggregates: layout.Aggregates, DropsEmptied: layout.Counted && len(layout.Key) > 0, Earlier: layout.earlier}}
}

// Merger implements DiskTable.
func (s *Keyed) Merger() store.Merger { return s.merger }

// withStack lends work an empty stack.
func (m *merger) withStack(work func(*layers.Stack) error) error {
	stack, pooled := m.stacks.Get().(*layers.Stack)
	if !pooled {
		stack = m.shape.NewStack()
	}
	stack.Reset()
	err := work(stack)
	m.stacks.Put(stack)
	return err
}

func (*merger) Shards() int                      { return Shards }
func (*merger) ShardOf(part []byte) (int, error) { return ShardOf(part) }

func (m *merger) Expired(_ int, runs []*sstable.Run) int { return m.shape.Expired(runs) }

func (m *merger) Fold(_ int, older []*sstable.Run, parts [][]byte, out *sstable.Writer) error {
	return m.withStack(func(stack *layers.Stack) error {
		for _, part := range parts {
			if err := pushPart(stack, part); err != nil {
				return err
			}
		}
		stack.Resolve(len(older) == 0)
		w := layers.NewWriter(out)
		defer w.Finish()
		return w.Write(stack)
	})
}

func (m *merger) Merge(_ int, runs []*sstable.Run, bottom bool, out *sstable.Writer) error {
	return m.withStack(func(stack *layers.Stack) error {
		w := layers.NewWriter(out)
		defer w.Finish()
		return stack.Scan(runs, layers.NoEffect, bottom, func(uint64) error { return w.Write(stack) })
	})
}

// scan calls visit for each range of the keys that the runs leave, after a last effect.
func (m *merger) scan(runs []*sstable.Run, last layers.Effect, visit func(*layers.Stack) error) error {
	return m.withStack(func(stack *layers.Stack) error {
		return stack.Scan(runs, last, true, func(uint64) error { return visit(stack) })
	})
}

var errSampled = errors.New("the sample is complete")

// sample is scan for the first range alone. It gives visit the share of the shard that this is.
func (m *merger) sample(shard int, runs []*sstable.Run, last layers.Effect, visit func(stack *layers.Stack, share float64)) error {
	const shardWidth = math.MaxUint64/Shards + 1
	err := m.withStack(func(stack *layers.Stack) error {
		return stack.Scan(runs, last, true, func(end uint64) error {
			visit(stack, min(1, float64(end-uint64(shard)*shardWidth)/shardWidth))
			return errSampled
		})
	})
	if errors.Is(err, errSampled) {
		return nil
	}
	return err
}

// pushPart adds a part of the log to a stack, as a layer.
func pushPart(stack *layers.Stack, part []byte) error {
	var head partHead
	start := stack.In.Len()
	if err := head.decode(part, &stack.In.Keys, stack.In.Values); err != nil {
		return err
	}
	t := head.timing
	stack.Push(start, t.effect())
	if t != nil || head.totals != 0 {
		mark := layers.Plain.After(t.effect())
		mark.Replaces = head.totals
		for place := range stack.In.Len() - start {
			mark.Time = t.of(place)
			stack.In.SetMark(start+place, mark)
		}
	}
	for _, place := range head.removals {
		stack.In.SetMark(start+int(place), layers.Tombstone)
	}
	return nil
}
