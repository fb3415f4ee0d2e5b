package lookup

import (
	"context"
	"log/slog"
	"slices"
	"sync"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

const (
	// generationBytes bounds each half of a cache.
	generationBytes = 32 << 20
	cacheEntryBytes = 96 // beyond its key and values
)

// remote is an open remote state, shared by all the batches of a node.
type remote struct {
	plugin plugins.RemoteState
	plugins.StateReader
	values tuple.Schema
	ttl    int64

	lock sync.Mutex
	// When the newer generation is full or as old as ttl, it replaces the older.
	newer, older map[string]cached
	begun        int64
	bytes        int
}

// cached is a key's rows, of which there may be none.
type cached struct {
	asked  int64
	rows   int
	values []byte // stored values, column by column
}

func (r *remote) Open(context.Context, *slog.Logger) (err error) {
	r.StateReader, err = r.plugin.NewReader()
	return err
}

func (*remote) StartAt(uint64) {}

// ask answers for distinct keys, from the cache where it can. A key that holds a nil has no rows.
// The cache grows to no more than cacheBytes.
func (r *remote) ask(ctx context.Context, keys *tuple.Chunk, now int64, cacheBytes int) (plugins.Answer, error) {
	answer := plugins.Answer{Values: tuple.NewChunk(r.values), Bad: map[uint32]error{}}
	unknown, err := r.recall(keys, now, &answer)
	if err != nil || len(unknown) == 0 {
		return answer, err
	}
	question := new(pipeline.View).Of(keys, unknown, nil)
	fresh, err := r.Lookup(ctx, question)
	if err != nil {
		return answer, err
	}
	if len(fresh.Keys) > 0 {
		answer.Values.AppendRows(fresh.Values, tuple.Sequence(len(fresh.Keys)))
	}
	for _, key := range fresh.Keys {
		answer.Keys = append(answer.Keys, unknown[key])
	}
	for key, cause := range fresh.Bad {
		answer.Bad[unknown[key]] = cause
	}
	if r.ttl > 0 {
		r.remember(question, now, fresh, min(generationBytes, cacheBytes/2))
	}
	return answer, nil
}

// recall adds what the cache knows to an answer, and returns the keys to ask for.
func (r *remote) recall(keys *tuple.Chunk, now int64, answer *plugins.Answer) (unknown []uint32, err error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	var name []byte
	for key := range keys.Len {
		if slices.ContainsFunc(keys.Columns, func(v *tuple.Vector) bool { return v.IsNil(key) }) {
			continue
		}
		name = cacheName(name[:0], keys, key)
		entry, known := r.newer[string(name)]
		if !known {
			entry, known = r.older[string(name)]
		}
		if !known || now-entry.asked >= r.ttl {
			unknown = append(unknown, uint32(key))
			continue
		}
		for _, column := range answer.Values.Columns {
			if entry.values, err = column.Decode(entry.values, entry.rows); err != nil {
				return nil, err
			}
		}
		answer.Values.Len += entry.rows
		for range entry.rows {
			answer.Keys = append(answer.Keys, uint32(key))
		}
	}
	return unknown, nil
}

func (r *remote) remember(keys *tuple.Chunk, now int64, answer plugins.Answer, generationLimit int) {
	var index state.Index
	index.Build(answer.Keys, keys.Len)
	r.lock.Lock()
	defer r.lock.Unlock()
	var name []byte
	for key := range uint32(keys.Len) {
		if answer.Bad[key] != nil {
			continue
		}
		rows := index.Rows(key)
		entry := cached{asked: now, rows: len(rows)}
		for column := range r.values {
			for _, row := range rows {
				entry.values = answer.Values.Columns[column].EncodeValue(entry.values, int(row))
			}
		}
		if r.newer == nil || r.bytes >= generationLimit || now-r.begun >= r.ttl {
			r.older, r.newer, r.begun, r.bytes = r.newer, map[string]cached{}, now, 0
		}
		name = cacheName(name[:0], keys, int(key))
		r.newer[string(name)] = entry
		r.bytes += cacheEntryBytes + len(name) + cap(entry.values)
	}
}

func cacheName(dst []byte, keys *tuple.Chunk, row int) []byte {
	for _, column := range keys.Columns {
		dst = column.EncodeValue(dst, row)
	}
	return dst
}
