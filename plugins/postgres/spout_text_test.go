package postgres

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/plugintest"
	"tridentctl/plugins/tuple"
)

func TestArraysBecomeJSON(t *testing.T) {
	for _, c := range [][3]string{
		{"integer", `{}`, `[]`},
		{"integer", `[0:1][1:1]={{1},{NULL}}`, `[[1],[null]]`},
		{"numeric", `{1.10,NaN}`, `[1.10,"NaN"]`},
		{"boolean", `{t,f}`, `[true,false]`},
		{"text", `{1,"NULL","","a\"\\,}"}`, `["1","NULL","","a\"\\,}"]`},
		{"jsonb", `{"{\"a\": 1}"}`, `[{"a": 1}]`},
		{"box", `{(1,1),(0,0);(2,2),(0,0)}`, `["(1,1),(0,0)","(2,2),(0,0)"]`},
	} {
		if got := arrayToJSON([]byte(c[1]), c[0]); string(got) != c[2] {
			t.Errorf("%s: got %s, want %s", c[1], got, c[2])
		}
	}
}

func TestMoneyHasThePlacesOfItsCurrency(t *testing.T) {
	for places, want := range map[int]string{0: "-123450", 2: "-1234.50", 3: "-123.450"} {
		if got := moneyToNumber([]byte("-$1,234.50"), places); string(got) != want {
			t.Errorf("%d places: got %s, want %s", places, got, want)
		}
	}
}

// copied returns the cells of some lines of COPY, a column after another, with nil for null.
func copied(lines string, columns int) (values [][]byte, isWhole bool) {
	text, s := []byte(" "+lines), copySplitter{cells: make([][]tuple.Span, columns)}
	isWhole = s.split(text, strings.Count(lines, "\n"))
	for _, cell := range slices.Concat(s.cells...) {
		if cell == noValue {
			values = append(values, nil)
		} else {
			values = append(values, text[cell.Start:cell.End])
		}
	}
	return values, isWhole
}

func TestCopyRowsAreSplit(t *testing.T) {
	cells, isWhole := copied("\\N\t\n\\\\N\ta\\tb\\b\\f\\v\\r\\n\n", 2)
	if !isWhole || cells[0] != nil || cells[2] == nil || fmt.Sprintf("%q", cells[1:]) != `["\\N" "" "a\tb\b\f\v\r\n"]` {
		t.Errorf("got %q", cells)
	}
	for _, lines := range []string{"a\n", "a\tb\tc\n", "a\tb", "a\nb\tc\td\n"} {
		if _, isWhole := copied(lines, 2); isWhole {
			t.Errorf("%q was taken", lines)
		}
	}
}

// FuzzText reads back what the sink's encoders write, and checks that no other text panics.
func FuzzText(f *testing.F) {
	for _, seed := range []string{"", `\N`, "NULL", "a\t\"b\\\n", `{"a",[`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		copied(text, 1)
		arrayToJSON([]byte(text), "text")
		if cells, isWhole := copied(string(appendEscaped(nil, []byte(text)))+"\n", 1); !isWhole || cells[0] == nil || string(cells[0]) != text {
			t.Errorf("%q came back from COPY as %q", text, cells)
		}
		text = strings.ToValidUTF8(text, "?")
		list, _ := json.Marshal([]string{text})
		var back []string
		if err := json.Unmarshal(arrayToJSON(appendArray(nil, list, false), "text"), &back); err != nil || len(back) != 1 || back[0] != text {
			t.Errorf("%q came back from an array as %q, %v", text, back, err)
		}
	})
}

func TestAStoredPositionIsRead(t *testing.T) {
	const stored = `{"slot":"s","created_slot":true,"server":"7/1","table":"t","fields":"f","lsn":18446744073709551615}`
	if p := decodePosition([]byte(stored)); p != (position{"s", true, "7/1", "t", "f", 1<<64 - 1}) || string(p.encode()) != stored {
		t.Errorf("got %+v", p)
	}
}

func TestMistakesInSpouts(t *testing.T) {
	const common = "{" + anyURL + ", table: t, fields: {id: int}, "
	if _, got := plugintest.Configure(spoutType.Options, spoutType.Configure, common+"slot: My-Slot}"); len(got) != 1 || !strings.Contains(got[0], "lower-case") {
		t.Errorf("got %q", got)
	}
	named := func(keys string) plugins.NamedSpout {
		return plugins.NamedSpout{Name: "n", Spout: plugintest.Spout(t, spoutType, common+keys+"}").(plugins.SharedSpout)}
	}
	a := named("slot: a")
	for want, env := range map[string]plugins.SharedEnv{
		"give them the same": {Members: []plugins.NamedSpout{a, named(""), named("slot: b")}},
		"give each its own":  {Members: []plugins.NamedSpout{a}, Others: []plugins.NamedSpout{a}},
	} {
		if _, err := a.Spout.OpenShared(t.Context(), env); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
