package topology_test

import (
	"fmt"
	"slices"
	"testing"

	"tridentctl/topology"
)

const twoTimedSpouts = `
spouts:
  a: {type: fixed, fields: {k: string, n: int, at: time}, rows: [], watermark: {field: at}}
  b: {type: fixed, fields: {k: string, bt: time}, rows: [], watermark: {field: bt}}
states: {s: {}}
sinks: {report: {type: file, path: report.csv, key: [k]}}
streams:
`

func nodesOf(plan *topology.Plan) (nodes []*topology.Node) {
	for _, g := range plan.Groups {
		nodes = append(nodes, g.Nodes...)
	}
	return nodes
}

// Stores hold these texts, and would be refused if one changed.
func TestStoredIDsAndSignaturesStayAsTheyAre(t *testing.T) {
	for stream, want := range map[string]string{
		"{from: a}": `spout "a", watermark: a watermark`,
		"{from: a, operations: [group_by: [k], persistent_aggregate: {state: s, aggregate: {c: count(), t: sum(n+1)}}]}":        `state "s": key [k: string] and values [count(), sum(n + 1) int]`,
		"{from: a, operations: [partition_persist: {state: s, key: [n]}]}":                                                      `state "s": key [n: int] and values [k: string, at: time]`,
		"{from: a, operations: [sink: report]}":                                                                                 `sink "report": key [k: string] and values [n: int, at: time]`,
		"{from: a, operations: [dedupe: {key: [n]}, filter: n > 0, dedupe: {key: [k]}]}":                                        `stream "x", dedupe 2: key {k: string}`,
		"{from: a, operations: [window: {sliding: {size: 4, every: 2}, aggregate: {c: count()}}]}":                              `stream "x", window: sliding 4 every 2 by count, count()`,
		"{from: a, operations: [window: {session: 1h, time: processing, aggregate: {c: count()}}]}":                             `stream "x", window: session 1h by processing time, count()`,
		"{from: a, operations: [group_by: [k], window: {tumbling: 48h, time: at, zone: Europe/Paris, aggregate: {t: sum(n)}}]}": `stream "x", window: tumbling 2d by event time "at" in Europe/Paris, key "k" (string), sum(n) (int)`,
		"{from: a, operations: [group_by: [k], over: {aggregate: {t: sum(n)}}]}":                                                `stream "x", over: sum(n) of {n: int} by key {k: string}`,
		"{from: b, operations: [over: {time: bt, within: 1m, aggregate: {c: count()}}]}":                                        `stream "x", over: count() of {} by key {}, for tuples {k: string, bt: time} in order of bt, within 1m0s`,
		"{join: {streams: [a, b], key: [k], within: 5m, type: left}}":                                                           `stream "x", join: {k: string, n: int, at: time} at at, matched or not, with {k: string, bt: time} at bt by key {k: string}, within [-5m0s, 5m0s]`,
	} {
		var got []string
		for _, n := range nodesOf(mustLoad(t, twoTimedSpouts+"  x: "+stream)) {
			if n.Stored != nil {
				got = append(got, fmt.Sprintf("%s: %s", n.Stored.ID, n.Stored.Signature))
			}
		}
		if !slices.Contains(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", stream, got, want)
		}
	}
}

func TestUniqueKeysFollowTheirFields(t *testing.T) {
	const counts = "  counts: {from: a, operations: [group_by: [k, n], persistent_aggregate: {state: s, aggregate: {c: count()}}]}\n"
	for operations, want := range map[string]string{
		"filter: c > 1, shuffle": "&{[[0] [1]]}",
		"project: [c, n, k]":     "&{[[2] [1]]}",
		"each: {copy: k}":        "&{[[0 3] [1]]}",
		"map: {m: n, j: k}":      "&{[[1] [0]]}",
		"each: {n: n + 1}":       "<nil>",
		"project: [k, c]":        "<nil>",
		"explode: {w: words(k)}": "<nil>",
		"broadcast":              "<nil>",
	} {
		nodes := nodesOf(mustLoad(t, twoTimedSpouts+counts+"  x: {from: counts, operations: ["+operations+", sink: stdout]}"))
		if last := nodes[len(nodes)-1]; fmt.Sprint(last.Key) != want || last.Versions.Stream != "counts" {
			t.Errorf("%s: got the key %v, want %s", operations, last.Key, want)
		}
	}
}

func TestOriginsLeadToEachOperation(t *testing.T) {
	source := twoTimedSpouts + "  x:\n    from: a\n    operations:\n    - filter: n > 0\n    - broadcast\n    - name: y\n    - aggregate: {n: count()}\n    - filter: n > 1\n"
	var got []string
	topology.Load("t.yaml", []byte(source), topology.Options{Registry: builtins, Inspect: func(plan *topology.Plan, origins *topology.Origins) {
		for _, n := range nodesOf(plan) {
			if e, found := origins.Nodes[n]; found {
				got = append(got, fmt.Sprintf("%s at %d", n.ID, e.Key.Pos().Line))
			}
		}
	}})
	want := []string{`stream "x", filter at 11`, `stream "x", broadcast at 12`, `stream "x", aggregate at 14`, `stream "x", filter 2 at 15`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
