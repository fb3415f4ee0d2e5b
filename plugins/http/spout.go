// Package http takes records in POST requests, and sends tuples in them.
package http

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
)

// Spout is the spout type `http`.
var Spout = plugins.SpoutType{
	Declaration: plugins.Declaration{
		Name:    "http",
		Doc:     "Takes records at POST /ingest/SPOUT, and answers 204 once they are durable. max_record_bytes bounds a whole body.",
		Options: slices.Concat(format.InputOptions, format.EnvelopeOptions),
	},
	Configure: func(def config.Value) plugins.Spout {
		input := format.NewInput(def, "", nil)
		if input == nil {
			return nil
		}
		return &spout{Input: input, bodyBytes: int64(def.Get("max_record_bytes").Size())}
	},
}

// The bodies that are being read or await their commit may total heldBodies of
// the largest size, or leastHeldBytes if that is more.
const (
	heldBodies     = 4
	leastHeldBytes = 16 << 20
)

type spout struct {
	*format.Input
	bodyBytes int64
}

func (s *spout) OpenRich(_ context.Context, env plugins.SpoutEnv, inbox plugins.Inbox) (plugins.RichSource, error) {
	memory := semaphore.NewWeighted(max(heldBodies*s.bodyBytes, leastHeldBytes))
	return &source{spout: s, env: env, inbox: inbox, memory: memory}, nil
}

// source is an http.Handler.
type source struct {
	spout   *spout
	env     plugins.SpoutEnv
	inbox   plugins.Inbox
	memory  *semaphore.Weighted
	stopped atomic.Bool
}

func (s *source) Run(ctx context.Context) error {
	defer s.stopped.Store(true)
	if s.env.Drain {
		return nil
	}
	<-ctx.Done()
	return ctx.Err()
}
