package edit

import (
	"context"
	"fmt"
	"log/slog"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/plugins"
)

// askSinks refuses what a sink would refuse once it is opened.
func (c *checker) askSinks() {
	for _, s := range c.plan.Sinks {
		if plugin, checks := s.Plugin.(plugins.CheckingSink); checks {
			if err := plugin.CheckEdit(c.log.Sink(s.Name).Receipt); err != nil {
				c.refuse(checkpoint.SinkID(s.Name), fmt.Errorf("%s: %w", checkpoint.SinkID(s.Name), err))
			}
		}
	}
}

// askSpouts is askSinks for spouts. It may take a pass over the input that they have read.
func (c *checker) askSpouts(ctx context.Context) {
	for _, g := range c.groups {
		for _, s := range g.Plan.Spouts {
			plugin, checks := s.Plugin.(plugins.CheckingSpout)
			if !checks {
				continue
			}
			env := plugins.SpoutEnv{
				Name: s.Name, Needed: g.Program.Needed(s), SkipsBadRecords: c.plan.OnError.Skip, Wake: func() {}, Log: slog.New(slog.DiscardHandler),
			}
			if err := plugin.CheckEdit(ctx, env, c.log.Spout(s.Name).Positions); err != nil {
				c.refuse(checkpoint.SpoutID(s.Name), fmt.Errorf("%s: %w", checkpoint.SpoutID(s.Name), err))
			}
		}
	}
}
