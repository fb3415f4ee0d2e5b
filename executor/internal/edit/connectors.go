package edit

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// askSinks refuses what a sink would refuse once it is opened.
func (c *checker) askSinks() {
	for _, s := range c.plan.Sinks {
		plugin, checks := s.Plugin.(plugins.CheckingSink)
		if !checks {
			continue
		}
		id, stored := checkpoint.SinkID(s.Name), c.log.Sink(s.Name)
		if err := plugin.CheckEdit(stored.Receipt, slices.Contains(c.log.SinksWithPending(), s.Name)); err != nil {
			c.refuse(id, fmt.Errorf("%s: %w%s", id, err, c.suggestWas(id, plugin)))
		}
	}
}

// suggestWas returns a line of advice if a new sink could go on from one that is left behind.
func (c *checker) suggestWas(id topology.ID, plugin plugins.CheckingSink) string {
	for _, old := range c.changes {
		if c.byID[id].Status != New || old.Kind != id.Kind || old.Status != LeftBehind {
			continue
		}
		if plugin.CheckEdit(c.log.Sink(old.Name).Receipt, false) == nil {
			return fmt.Sprintf("\nif it is %s renamed, give it `was: %s` instead", old.id(), old.Name)
		}
	}
	return ""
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
