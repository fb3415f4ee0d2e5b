package sliding

import (
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// subtractOnEvict serves the aggregates that have a plugins.Queue: it adds each part to
// the key's one value, and takes it out again when it leaves. While a key's queue holds a
// part that the aggregate refuses, two stacks give its results.
type subtractOnEvict struct {
	queues   *queues
	parts    plugins.Accumulator
	values   plugins.Queue
	deferrer plugins.Deferrer // values, if it is one
	fallback *twoStacks

	byKey          []keyValue
	groups, pushes int
	asked          []uint32 // scratch: groups
}

// keyValue is one key's group among the values.
type keyValue struct {
	queue // as it was when last asked
	group uint32
	// refusedBefore is the position just past a part that was refused.
	refusedBefore uint32
}

func newSubtractOnEvict(values plugins.Queue, fallback *twoStacks) *subtractOnEvict {
	s := &subtractOnEvict{queues: fallback.queues, parts: fallback.parts, values: values, fallback: fallback}
	s.deferrer, _ = values.(plugins.Deferrer)
	return s
}

func (s *subtractOnEvict) reset() {
	s.byKey, s.groups, s.pushes = s.byKey[:0], 0, 0
	s.values.Reset()
	s.fallback.reset()
}

func (s *subtractOnEvict) flush(out *tuple.Vector) {
	if s.deferrer != nil && out != nil {
		s.deferrer.FlushResults(out)
	}
}

func (s *subtractOnEvict) results(keys []uint32, out *tuple.Vector, overflowed []int) []int {
	if s.queues.isWasteful(s.groups + s.pushes) {
		s.flush(out)
		s.reset()
	}
	s.byKey, s.asked = extend(s.byKey, len(s.queues.byKey)), s.asked[:0]
	for _, key := range keys {
		s.asked = append(s.asked, s.catchUp(&s.queues.byKey[key], &s.byKey[key]))
	}
	for start, end := 0, 0; start < len(keys); start = end {
		refused, had := s.asked[start] == None, len(overflowed)
		for end < len(keys) && (s.asked[end] == None) == refused {
			end++
		}
		if refused {
			s.flush(out)
			overflowed = s.fallback.results(keys[start:end], out, overflowed)
		} else {
			overflowed = s.read(s.asked[start:end], out, overflowed)
		}
		for i := had; i < len(overflowed); i++ {
			overflowed[i] += start
		}
	}
	return overflowed
}

// catchUp returns the group that holds just the queue's parts, or None if one is refused.
func (s *subtractOnEvict) catchUp(q *queue, k *keyValue) uint32 {
	switch {
	case k.version == q.version && q.popped < k.refusedBefore:
		return None
	case k.version != q.version || k.pushed < q.popped || k.refusedBefore > 0:
		*k = keyValue{queue: queue{version: q.version, popped: q.popped, pushed: q.popped}, group: uint32(s.groups)}
		s.groups++
		s.values.Grow(s.groups)
	}
	for ; k.popped < q.popped; k.popped++ {
		s.values.Pop(k.group, s.parts, k.head)
		k.head = s.queues.next[k.head]
	}
	for k.head = q.head; k.pushed < q.pushed; k.pushed++ {
		if k.len() == 0 {
			k.tail = q.head
		} else {
			k.tail = s.queues.next[k.tail]
		}
		s.pushes++
		if accepted := s.values.Push(k.group, s.parts, k.tail); !accepted {
			k.refusedBefore = k.pushed + 1
			return None
		}
	}
	return k.group
}

func (s *subtractOnEvict) read(groups []uint32, out *tuple.Vector, overflowed []int) []int {
	switch {
	case out == nil:
	case s.deferrer != nil:
		s.deferrer.DeferResult(groups)
	default:
		s.values.Result(out, groups)
	}
	if overflower, ok := s.values.(plugins.Overflower); ok {
		return AppendOverflowed(overflowed, overflower, groups)
	}
	return overflowed
}
