package topology_test

import (
	"strings"
	"testing"

	"tridentctl/topology"
)

const leaderboard = `
spouts:
  in: {type: fixed, fields: {k: string, n: int}, rows: []}
  names: {type: fixed, fields: {k: string, name: string}, rows: []}
states: {rows: {}, totals: {}}
streams:
  keep: {from: in, operations: [filter: n != 7, partition_persist: {state: rows, key: [k]}]}
  current: {changes: rows, operations: [filter: n > 0]}
  named: {from: names, operations: [filter: name != ""]}
  best:
    join: {streams: [current, named], key: [k], within: forever}
    operations:
      - group_by: [name]
      - persistent_aggregate: {state: totals, aggregate: {t: sum(n)}}
      - top: {n: 3, sort_by: [t desc]}
      - sink: stdout
`

func sinkLineage(t *testing.T, source string) string {
	t.Helper()
	for _, n := range nodesOf(mustLoad(t, source)) {
		if _, writes := n.Step.(*topology.Write); writes {
			return n.Lineage
		}
	}
	t.Fatal("there is no sink")
	return ""
}

func TestLineageChangesOnlyWithTheRows(t *testing.T) {
	before := sinkLineage(t, leaderboard)
	// Stores hold lineages, so a change here makes them compute their rows again, or refuse.
	if want := "547546f76fd27be8ffa6b9a6b886f502"; before != want {
		t.Errorf("the lineage is %q, and was %q", before, want)
	}
	for _, edit := range []struct {
		old, new string
		changes  bool
	}{
		{"n > 0", "(n>0)", false},
		{"current", "now", false},
		{"n != 7", "n != 8", false},
		{"rows: []", "rows: [], batch_size: 1", false},
		{"filter: n > 0", "shuffle, filter: n > 0, parallelism: 3, peek: x", false},
		{"filter: n > 0", "broadcast, filter: n > 0", false},
		{"filter: n > 0", "broadcast, filter: n > 0, parallelism: 3", true},
		{"n > 0", "n > 1", true},
		{`name != ""`, `name != "x"`, true},
		{"n: int", "n: float", true},
		{"key: [k]}]", "key: [k, n]}]", true},
		{"forever", "forever, type: left", true},
		{"sum(n)", "max(n)", true},
		{"n: 3", "n: 4", true},
		{"t desc", "t", true},
	} {
		after := sinkLineage(t, strings.ReplaceAll(leaderboard, edit.old, edit.new))
		if (after != before) != edit.changes {
			t.Errorf("from %q to %q: the lineage went from %s to %s", edit.old, edit.new, before, after)
		}
	}
}
