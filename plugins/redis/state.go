package redis

import (
	"context"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/internal/remote"
	"tridentctl/plugins/tuple"
)

var stateType = plugins.StateType{
	Declaration: plugins.Declaration{
		Name:    "redis",
		Doc:     "Read-only Redis hashes, one a key, looked up a batch at a time in a pipeline.",
		Options: slices.Concat(serverOptions, remote.StateOptions),
	},
	Configure: func(def config.Value) plugins.State {
		s := &state{remote.ReadState(def), readServer(def)}
		if s.State == nil {
			return nil
		}
		return s
	},
}

type state struct {
	*remote.State
	server
}

func (s *state) NewReader() (plugins.StateReader, error) {
	return &reader{s, s.newClient(s.Timeout)}, nil
}

type reader struct {
	*state
	client *client
}

func (r *reader) Lookup(ctx context.Context, keys *tuple.Chunk) (plugins.Answer, error) {
	answer, fields := r.NewAnswer(), r.Schema().Names()
	var names []string
	for some := range slices.Chunk(tuple.Sequence(keys.Len), pipelineRows) {
		pool := r.client.pool.Load()
		pipeline := pool.Pipeline()
		names = names[:0]
		for i, key := range some {
			names = append(names, string(r.hashName(nil, keys.Columns, int(key))))
			if len(r.Values) == 0 {
				pipeline.HLen(ctx, names[i])
			} else {
				pipeline.HMGet(ctx, names[i], fields...)
			}
		}
		replies := pipeline.Cmds()
		if err := r.client.exec(ctx, pool, pipeline); err != nil {
			return plugins.Answer{}, err
		}
		for i, key := range some {
			if replies[i].Err() != nil {
				answer.Bad[key] = notAHash(names[i])
			} else if cells, found := r.cells(replies[i]); found {
				if err := answer.Add(key, cells); err != nil {
					answer.Bad[key] = fmt.Errorf("hash %.200q: %w", names[i], err)
				}
			}
		}
	}
	return answer.Answer, nil
}

// cells returns the values in a reply. A hash with none of the fields counts as absent.
func (r *reader) cells(reply redis.Cmder) (cells [][]byte, found bool) {
	if size, isSize := reply.(*redis.IntCmd); isSize {
		return nil, size.Val() > 0
	}
	cells = make([][]byte, len(r.Values))
	for field, value := range reply.(*redis.SliceCmd).Val() {
		text, present := value.(string)
		found = found || present
		if i, isValue := slices.BinarySearch(r.Values, field); isValue && present {
			cells[i] = append([]byte{}, text...)
		}
	}
	return cells, found
}

func (r *reader) Close() error { return r.client.Close() }
