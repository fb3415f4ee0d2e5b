package catalog

import (
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/supervise"
)

// parallelLoadBytes is the least that is worth loading on all cores.
const parallelLoadBytes = 64 << 10

// shardLoader loads parts into the rows of states and reports. Each worker has a fixed
// set of shards, so that the parts of a shard keep their order.
type shardLoader struct {
	workers []loadWorker
	queued  int // bytes
}

type loadWorker struct {
	loaders map[*state.Keyed]*state.Loader
	queue   []queuedPart
}

type queuedPart struct {
	table *Table
	into  *state.Keyed
	data  []byte
}

func newShardLoader(workers int) *shardLoader {
	l := &shardLoader{workers: make([]loadWorker, min(workers, state.Shards))}
	for i := range l.workers {
		l.workers[i].loaders = map[*state.Keyed]*state.Loader{}
	}
	return l
}

// add queues a part of a table, whose bytes must last until flush.
func (l *shardLoader) add(t *Table, into *state.Keyed, part []byte) error {
	shard, err := state.ShardOf(part)
	if err != nil {
		return t.explain(err)
	}
	w := &l.workers[shard%len(l.workers)]
	w.queue, l.queued = append(w.queue, queuedPart{t, into, part}), l.queued+len(part)
	return nil
}

func (l *shardLoader) flush() error {
	parallel := l.queued >= parallelLoadBytes
	l.queued = 0
	if parallel {
		return supervise.InParallel(len(l.workers), func(i int) error { return l.workers[i].flush() })
	}
	for i := range l.workers {
		if err := l.workers[i].flush(); err != nil {
			return err
		}
	}
	return nil
}

func (w *loadWorker) flush() error {
	queue := w.queue
	w.queue = queue[:0]
	for _, part := range queue {
		if w.loaders[part.into] == nil {
			w.loaders[part.into] = part.into.NewLoader()
		}
		if err := w.loaders[part.into].Load(part.data); err != nil {
			return part.table.explain(err)
		}
	}
	return nil
}
