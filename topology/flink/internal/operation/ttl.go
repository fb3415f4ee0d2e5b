package operation

import (
	"fmt"
	"slices"

	"tridentctl/topology"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/script"
)

// checkTTL refuses a ttl unless all that it does is to start a key from nothing. Flink forgets
// a key silently, so its row would stay in whatever else shows the state.
func (w *writer) checkTTL(plan *topology.Plan, state *topology.State) {
	const instead = "remove ttl, or use a window"
	at := w.origins.States[state.Name].Value.Get("ttl")
	step, aggregates := state.Writer.Step.(*topology.PersistentAggregate)
	switch {
	case state.TTL == 0:
	case state.ChangesRead || isRead(plan, state):
		report.Refuse(at, instead, "on Flink, a stream that reads this state would go on seeing its expired keys")
	case w.resultsURL != "":
		report.Refuse(at, instead+"; or leave out --results, and follow the state with a sink", "on Flink, the table of this state would keep its expired keys")
	case !aggregates:
	case len(step.Key) == 0:
		report.Refuse(at, `group by a constant, as in each: {all: '"all"'}`, "on Flink, a state with a ttl needs a key")
	case slices.ContainsFunc(step.Calls, keepsValuesApart):
		report.Refuse(at, instead, "on Flink, each value of a distinct count or a quantile would expire on its own")
	}
}

func keepsValuesApart(c topology.Call) bool {
	return c.Function == "count_distinct" || c.Function == "approx_distinct" || c.Function == "quantile"
}

func isRead(plan *topology.Plan, state *topology.State) bool {
	return slices.ContainsFunc(plan.Groups, func(g *topology.BatchGroup) bool { return reads(g, state) })
}

// expiring returns the hint with which a SELECT forgets the groups of a view, or "".
func expiring(state *topology.State, view string) string {
	if state.TTL == 0 {
		return ""
	}
	return fmt.Sprintf("/*+ STATE_TTL(%s = '%s') */ ", view, script.OptionDuration(state.TTL))
}
