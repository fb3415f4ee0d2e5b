package fixed

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/plugintest"
)

var roomy = plugins.Limit{Bytes: 1 << 20}

// batches returns the rows and progress of n batches, and the position after them.
func batches(t *testing.T, yaml string, env plugins.SpoutEnv, at plugins.Position, limit plugins.Limit, n int) ([]string, plugins.Position) {
	t.Helper()
	source, err := plugintest.Spout(t, Spout, yaml).(plugins.BatchSpout).OpenBatches(t.Context(), env)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for txid := range uint64(n) {
		emission, err := source.Emit(t.Context(), txid+1, at, limit)
		if err != nil {
			t.Fatal(err)
		}
		progress := []string{"", " caught up", " finished"}[emission.Progress]
		got, at = append(got, strings.Join(plugintest.Rows(t, emission.Pieces), "")+progress), emission.To
	}
	return got, at
}

func TestValuesAreReadByTheirDeclaredType(t *testing.T) {
	got, _ := batches(t, `
fields: {s: string, i: int, f: float, b: bool, t: {type: time, format: "%d/%m/%Y"}, l: list, j: json}
rows:
  - [007, "42", 1.5, true, 02/01/2024, [1, "1", a, ~, True], {k: [x], n: -2.5}]
  - {j: hello, s: "null", i: 9007199254740993, l: '[2]'}
  - ["", ~, null, ~, ~, [], "3"]
`, plugins.SpoutEnv{}, nil, plugins.Limit{Bytes: 1}, 3)
	want := []string{
		`["007",42,1.5,true,"2024-01-02T00:00:00Z",[1,"1","a",null,true],{"k":["x"],"n":-2.5}]`,
		`["null",9007199254740993,null,null,null,[2],"hello"]`,
		`["",null,null,null,null,[],"3"] finished`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestMistakesAreReportedWhereTheyAre(t *testing.T) {
	const fields = "fields: {k: string, v: int}\n"
	plugintest.Refuses(t, Spout, map[string]string{
		fields + "rows: [[a, 1], [b, 4.7]]":    `2:20: field "v"`,
		fields + "rows: [[a]]":                 "2:8: a row needs one value for each field (k, v), and this has 1",
		fields + "rows: [{k: a, vv: 1}]":       `2:15: unknown field "vv"`,
		fields + "rows: [[[a], 1]]":            `2:9: field "k" has type string, so it cannot hold a list`,
		fields + "rows: [a]":                   "2:8: a row must be a list or a map",
		"fields: {k: strng}\nrows: [[a], [b]]": "1:13: ",
	})
}

func TestBatches(t *testing.T) {
	const three, two = "fields: {n: int}\nrows: [1, 2, 3]\n", 2
	for _, c := range []struct {
		name, yaml string
		drain      bool
		want       []string
	}{
		{"once", three, false, []string{"[1][2]", "[3] finished", " finished"}},
		{"cycle", three + "cycle: true", false, []string{"[1][2]", "[3]", "[1][2]"}},
		{"drained cycle", three + "cycle: true", true, []string{"[1][2]", "[3] caught up", " caught up"}},
		{"empty cycle", "fields: {n: int}\nrows: []\ncycle: true", false, []string{" finished"}},
	} {
		got, _ := batches(t, c.yaml, plugins.SpoutEnv{Drain: c.drain}, nil, plugins.Limit{Bytes: 100, Rows: two}, len(c.want))
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestALaterRunEmitsOnlyAddedRows(t *testing.T) {
	_, at := batches(t, "fields: {n: int}\nrows: [1, 2]", plugins.SpoutEnv{}, nil, roomy, 1)
	for rows, want := range map[string]string{"[1, 2, 3]": "[3] finished", "[1, 2]": " finished", "[1]": " finished"} {
		if got, _ := batches(t, "fields: {n: int}\nrows: "+rows, plugins.SpoutEnv{}, at, roomy, 1); got[0] != want {
			t.Errorf("%s: got %q, want %q", rows, got, want)
		}
	}
}

func TestABatchOfSeveralPiecesKeepsItsOrder(t *testing.T) {
	var rows []string
	for n := range 2500 {
		rows = append(rows, fmt.Sprintf("[%d]", n))
	}
	got, _ := batches(t, "fields: {n: int}\nrows: ["+strings.Join(rows, ",")+"]", plugins.SpoutEnv{}, nil, roomy, 1)
	if got[0] != strings.Join(rows, "")+" finished" {
		t.Errorf("got %.100s…", got[0])
	}
}
