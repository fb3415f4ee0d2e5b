package redis

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/internal/remote"
	"tridentctl/plugins/tuple"
)

var sinkType = plugins.SinkType{
	Declaration: plugins.Declaration{
		Name: "redis",
		Doc:  "Keeps a Redis hash for each key. The last write wins.",
		Options: slices.Concat(serverOptions, []config.Field{
			{Name: "key", Shape: config.ListOf(config.String), Required: true, Doc: "The fields whose values name a hash."},
			remote.TimeoutOption,
		}),
	},
	Configure: func(def config.Value) plugins.Sink {
		return &sink{readServer(def), def.Get("key").Texts(), remote.ReadTimeout(def)}
	},
}

type sink struct {
	server
	key     []string
	timeout time.Duration
}

func (s *sink) Bind(schema tuple.Schema) (plugins.Encoder, error) {
	layout, err := remote.NewLayout(schema, s.key)
	return layout.Writes(nil), err
}

func (s *sink) BindDeletions(schema tuple.Schema) (plugins.Encoder, error) {
	layout, err := remote.NewLayout(schema, s.key)
	return layout.Deletions(), err
}

func (s *sink) Open(ctx context.Context, env plugins.SinkEnv) (plugins.SinkWriter, error) {
	w := &writer{s.server, s.newClient(s.timeout), env}
	pool := w.client.pool.Load()
	if err := w.client.do(ctx, pool, func() error { return ping(ctx, pool) }); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// writer needs no marker: writing deliveries again, in order, ends in the same hashes.
type writer struct {
	server
	client *client
	env    plugins.SinkEnv
}

func (w *writer) Deliver(ctx context.Context, delivery plugins.Delivery) ([]byte, error) {
	return nil, remote.EachRows(delivery.Payload, remote.KeyedBytes, func(rows *remote.Rows) error {
		if len(rows.Key) == 0 {
			return errors.New("the state folder holds undelivered output that has no key; " + remote.RestoreDefinition)
		}
		for some := range slices.Chunk(rows.Latest(0, rows.Len), pipelineRows) {
			if err := w.write(ctx, rows, some); err != nil {
				return err
			}
		}
		return nil
	})
}

// write sends one MULTI, so that no reader sees half a row.
func (w *writer) write(ctx context.Context, rows *remote.Rows, chosen []int) error {
	var key []*tuple.Vector
	for _, i := range rows.Key {
		key = append(key, rows.Columns[i])
	}
	pool := w.client.pool.Load()
	pipeline := pool.TxPipeline()
	results := make([]redis.Cmder, len(chosen))
	for i, row := range chosen {
		results[i] = queue(ctx, pipeline, string(w.hashName(nil, key, row)), rows, row)
	}
	if confirm := w.env.Confirm; confirm != nil { // or a run that has been replaced would bring old values back
		if err := confirm(); err != nil {
			return err
		}
	}
	if err := w.client.exec(ctx, pool, pipeline); err != nil {
		return err
	}
	for i, row := range chosen {
		if results[i].Err() == nil {
			continue
		}
		if err := rows.Reject(w.env, row, "redis at "+w.options.Addr, notAHash(string(w.hashName(nil, key, row)))); err != nil {
			return err
		}
	}
	return nil
}

// queue adds a row's commands to a pipeline, and returns the one that tells how it went.
func queue(ctx context.Context, pipeline redis.Pipeliner, name string, rows *remote.Rows, row int) redis.Cmder {
	if rows.Deleted[row] {
		return pipeline.Del(ctx, name)
	}
	var set, unset []string
	for i, f := range rows.Fields {
		if remote.IsNil(rows.Columns[i], row) {
			unset = append(unset, f.Name)
		} else {
			set = append(set, f.Name, string(rows.Columns[i].FormatPlain(nil, row)))
		}
	}
	result := pipeline.HSet(ctx, name, set) // never empty, since it has the key
	if len(unset) > 0 {
		pipeline.HDel(ctx, name, unset...)
	}
	return result
}

func (w *writer) Close() error { return w.client.Close() }
