// Package sequence is the spout that counts.
package sequence

import (
	"context"
	"math"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

// Spout is the spout type `sequence`.
var Spout = plugins.SpoutType{
	Declaration: plugins.Declaration{
		Name: "sequence",
		Doc:  "Emits consecutive numbers, each once, in the int field n.",
		Options: []config.Field{
			{Name: "start", Shape: config.Int, Default: "0", Doc: "The first number."},
			{Name: "count", Shape: config.IntBetween(0, math.MaxInt64), Doc: "How many numbers there are, over all runs. The default is no end."},
			{Name: "rate", Shape: config.Float, Doc: "Numbers a second. The default is as many as the topology takes."},
		},
	},
	Configure: configure,
}

var schema = tuple.Schema{{Name: "n", Type: tuple.Int}}

type spout struct {
	start, end int64 // end is not emitted
	endless    bool
	rate       float64 // 0 if there is none
}

func configure(def config.Value) plugins.Spout {
	count, rate := def.Get("count"), def.Get("rate")
	s := &spout{start: def.Get("start").Int(), end: math.MaxInt64, endless: !count.IsSet(), rate: rate.Float()}
	if !s.endless {
		if s.end = s.start + count.Int(); s.end < s.start {
			count.Errorf("start + count must not be above %d, the largest int", int64(math.MaxInt64))
		}
	}
	if rate.IsSet() && rate.IsValid() && s.rate <= 0 {
		rate.Errorf("rate must be above 0; leave it out for no limit")
	}
	return s
}

func (*spout) Schema() tuple.Schema { return schema }

func (s *spout) OpenTransactions(_ context.Context, env plugins.SpoutEnv) (plugins.TridentSource, error) {
	opened := &source{spout: *s, reached: s.start, atEnd: plugins.Finished, endAfterBatch: env.Drain && s.endless}
	if s.rate > 0 {
		opened.pace = &pace{rate: s.rate, wake: env.Wake}
	}
	return opened, nil
}
