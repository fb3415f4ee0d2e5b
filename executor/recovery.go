package executor

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/store"
)

// parallelLoadBytes is the least of a record that is worth loading on all cores.
const parallelLoadBytes = 64 << 10

// recovery fills a ledger and contents from records.
type recovery struct {
	ledger   *ledger
	contents *contents
	// resumes is set if a run will go on from here, and so needs the output that
	// is owed and what dormant holders stored.
	resumes bool
	byName  map[string]*holder
	loaders []shardLoader // one a worker
}

// shardLoader loads a fixed share of the shards, so that each keeps its order.
type shardLoader struct {
	byHolder map[*holder]*state.Loader
	queue    []storedShard
}

type storedShard struct {
	holder *holder
	data   []byte
}

// newRecovery empties the contents.
func newRecovery(c *contents, workers int, resumes bool) *recovery {
	c.empty()
	r := &recovery{ledger: newLedger(), contents: c, resumes: resumes, byName: map[string]*holder{}}
	for _, h := range c.all {
		r.byName[h.name] = h
	}
	for range min(workers, state.Shards) {
		r.loaders = append(r.loaders, shardLoader{byHolder: map[*holder]*state.Loader{}})
	}
	return r
}

func (r *recovery) replay(ctx context.Context, record store.Record) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	size := 0
	for _, section := range record {
		var err error
		switch {
		case section.Kind == contentsKind:
			size += len(section.Data)
			err = r.load(section.Name, section.Data)
		case section.Kind == payloadKind && r.resumes:
			section.Data = bytes.Clone(section.Data)
			fallthrough
		case section.Kind != payloadKind:
			err = r.ledger.enter(section)
		}
		if err != nil {
			return err
		}
	}
	if size >= parallelLoadBytes {
		return inParallel(len(r.loaders), func(i int) error { return r.loaders[i].flush() })
	}
	for i := range r.loaders {
		if err := r.loaders[i].flush(); err != nil {
			return err
		}
	}
	return nil
}

// withoutPlace drops the file and offset from a refusal, where they would suggest damage.
func withoutPlace(err error) error {
	if changed := (changedError{}); errors.As(err, &changed) {
		return changed
	}
	return err
}

func (r *recovery) load(name string, data []byte) error {
	h := r.byName[name]
	if h == nil {
		if r.resumes {
			r.contents.dormant[name] = append(r.contents.dormant[name], bytes.Clone(data))
		}
		return nil
	}
	if stored := r.ledger.signatures[name].text; stored != h.signature {
		return changedError{h, stored}
	}
	r.contents.loaded[name] = true
	if h.memory != nil {
		return h.explain(h.memory.Load(data))
	}
	shard, err := state.ShardOf(data)
	loader := &r.loaders[shard%len(r.loaders)]
	loader.queue = append(loader.queue, storedShard{h, data})
	return h.explain(err)
}

func (l *shardLoader) flush() error {
	for _, shard := range l.queue {
		h := shard.holder
		if l.byHolder[h] == nil {
			l.byHolder[h] = h.rows.NewLoader()
		}
		if err := l.byHolder[h].Load(shard.data); err != nil {
			return h.explain(err)
		}
	}
	l.queue = l.queue[:0]
	return nil
}

func (h *holder) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot load %s: %w", h.name, err)
}
