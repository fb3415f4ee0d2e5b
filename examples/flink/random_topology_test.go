//go:build flink

package flink

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Every random stream has the same five fields, so that any operation can follow any other. Here they are
// called K (an int), S (a string), X (a float), D (a decimal) and T (a time). X is a number of eighths, so its sums are exact.
var fields = []string{"K", "S", "X", "D", "T"}

// oddNames stand in for those. Some are what the translation calls its own columns.
var oddNames = []string{"it's `k`", `"s"; -- $1`, "é 😀", `back\slash`, "select", "place", "arrival", "number", "key_1", "value_2", "element", "/* a"}

var oddStrings = []string{"", "a", "a b", "ab", "B", "it's", `"q"`, "é", "😀", "a|b", `\`, "7/x/42", "%_"}

// stream is what the generator must know of a stream.
type stream struct {
	name         string
	updating     bool
	ordered      bool // both engines have its tuples in the input's order
	timed        bool // T has a watermark
	key          []string
	depth, joins int
}

type generator struct {
	*rand.Rand
	names                map[string]string
	streams              []stream
	lines, states, sinks []string
	appended, counted    []string // the streams that show others
	tables               []string
	mayFail              bool // on_error passes over bad records and failed expressions
}

func newGenerator(random *rand.Rand) *generator {
	g := &generator{Rand: random, names: map[string]string{}, tables: []string{"counted"}, mayFail: random.IntN(3) == 0}
	for i, place := range g.Perm(len(oddNames))[:len(fields)] {
		g.names[fields[i]] = oddNames[place]
	}
	return g
}

func oneOf[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func quoted(s string) string {
	text, _ := json.Marshal(s)
	return string(text)
}

var (
	fieldWord  = regexp.MustCompile(`\b[KSXDT]\b( desc)?`)
	expression = regexp.MustCompile(`«.*?»`)
)

// spell gives the fields in some YAML their names, and quotes the expressions, which are written «so».
func (g *generator) spell(yaml string) string {
	var expressions []string
	yaml = expression.ReplaceAllStringFunc(yaml, func(e string) string {
		e = fieldWord.ReplaceAllStringFunc(strings.Trim(e, "«»"), func(f string) string { return "$env[" + quoted(g.names[f]) + "]" })
		expressions = append(expressions, quoted(e))
		return "«»"
	})
	yaml = fieldWord.ReplaceAllStringFunc(yaml, func(f string) string { return quoted(g.names[f[:1]] + f[1:]) })
	for _, e := range expressions {
		yaml = strings.Replace(yaml, "«»", e, 1)
	}
	return yaml
}

// record is number i of so many. They are up to 3 s out of order, and have many ties.
func (g *generator) record(i, count int) map[string]any {
	orNil := func(value any) any { return oneOf(g, nil, value, value, value, value, value) }
	record := map[string]any{
		"k": orNil(g.IntN(12) - 3), "s": orNil(oneOf(g, oddStrings...)), "x": orNil(float64(g.IntN(40)-10) / 8 * oneOf(g, 1.0, 1, -1, -1, 1, 0)),
		"d": orNil(fmt.Sprintf("%.2f", float64(g.IntN(40)-10)*0.35)), "t": time.Date(2025, 3, 30, 0, 59, i*60/count+g.IntN(3), g.IntN(2)*5e8, time.UTC),
	}
	if g.mayFail && g.IntN(12) == 0 {
		record[oneOf(g, "k", "x", "d", "t")] = oneOf(g, "many", "1.234.5")
	}
	return record
}

func (g *generator) input(count int) string {
	var text strings.Builder
	for i := range count {
		line, _ := json.Marshal(g.record(i, count))
		text.Write(append(line, '\n'))
	}
	return text.String()
}

// changeEvents set, move and remove the rows of a table whose key is k. Some come twice.
func (g *generator) changeEvents(count int) string {
	var text strings.Builder
	for i := range count {
		before, after := map[string]any{"k": g.IntN(12) - 3}, g.record(i, count)
		after["k"] = oneOf[any](g, before["k"], before["k"], g.IntN(12)-3)
		line, _ := json.Marshal(oneOf(g, map[string]any{"op": "c", "after": after}, map[string]any{"op": "u", "after": after},
			map[string]any{"op": "u", "before": before, "after": after}, map[string]any{"op": "d", "before": before}))
		text.WriteString(strings.Repeat(string(line)+"\n", oneOf(g, 1, 1, 1, 2)))
	}
	return text.String()
}

func (g *generator) write(name, source string, operations ...string) {
	g.lines = append(g.lines, g.spell(fmt.Sprintf("  %s: {%s, operations: [%s]}", name, source, strings.Join(operations, ", "))))
}

func listed(items []string) string { return "[" + strings.Join(items, ", ") + "]" }

const allFields = "project: [K, S, X, D, T]"

func (g *generator) topology(name string) string {
	const streams, deepest = 24, 3
	g.streams = []stream{{name: "a", ordered: true, timed: true}, {name: "b", ordered: true, timed: g.IntN(3) > 0}, {name: "c", updating: true, key: []string{"K"}}}
	for len(g.streams) < 3+streams {
		in, other := oneOf(g, g.streams...), oneOf(g, g.streams...)
		operate := oneOf(g, g.compute, g.compute, g.filter, g.explode, g.merge, g.aggregate, g.aggregate, g.aggregate, g.upsert, g.upsert,
			g.top, g.top, g.top, g.joinForever, g.joinForever, g.joinWithin, g.window, g.window, g.over, g.dedupe)
		out := stream{name: fmt.Sprint("s", len(g.streams)), depth: in.depth + 1, joins: in.joins}
		if max(in.depth, other.depth) < deepest && operate(&out, in, other) {
			g.streams = append(g.streams, out)
			g.show(out)
		}
	}
	g.write("appended", "merge: "+listed(append(g.appended, "no_rows", "all_rows")), "sink: appended")
	g.write("no_rows", "from: a", "filter: false", "each: {stream: «'none'»}")
	g.write("all_rows", "from: a", "each: {X: «X * 1», stream: «'a'»}")
	g.write("counted", "merge: "+listed(append(g.counted, "rows_of_a")), "parallelism: 2", "group_by: [line]",
		"persistent_aggregate: {state: counted, aggregate: {copies: count()}}", "sink: counted")
	g.write("rows_of_a", "from: a", asLine("a"))
	g.addTable("counted", "[line]")
	head := "name: " + name + "\n"
	if g.mayFail {
		head += "on_error: skip\n"
	}
	return head + "spouts:\n" + g.spout(g.streams[0]) + g.spout(g.streams[1]) + g.spout(g.streams[2]) +
		"states: {counted: {}, " + strings.Join(g.states, ", ") + "}\nsinks:\n  appended: {type: file, path: \"${SIDE}/appended.jsonl\"}\n" +
		strings.Join(g.sinks, "\n") + "\nstreams:\n" + strings.Join(g.lines, "\n") + "\n"
}

func (g *generator) spout(s stream) string {
	options := ""
	switch {
	case s.updating:
		options = "envelope: debezium, key: [K], "
	case s.timed:
		options = "watermark: {field: T, delay: 10s}, "
	}
	return g.spell(fmt.Sprintf("  %s: {type: file, path: %[1]s.jsonl, %sfields: {K: {type: int, from: k}, S: {type: string, from: s}, "+
		"X: {type: float, from: x}, D: {type: decimal, scale: 2, from: d}, T: {type: time, from: t}}}\n", s.name, options))
}

func (g *generator) addTable(name, key string) {
	g.sinks = append(g.sinks, fmt.Sprintf(`  %s: {type: postgres, url: "${DATABASE_URL}", table: "${SIDE}_%[1]s", key: %s}`, name, key))
}

func asLine(stream string) string {
	return "map: {line: «join(['" + stream + "', string(K) ?? 'nil', S ?? 'nil', string(int(X * 8)) ?? 'nil', string(D) ?? 'nil', string(T) ?? 'nil'], ' ; ')»}"
}

// show sends a stream's rows to a sink. An updating stream with a key gets a table, and the rows of others are counted.
// X * 1 is never -0, which may stand for 0 in a key.
func (g *generator) show(s stream) {
	name := "show_" + s.name
	switch {
	case !s.updating:
		g.appended = append(g.appended, name)
		g.write(name, "from: "+s.name, "each: {X: «X * 1», stream: «'"+s.name+"'»}")
	case len(s.key) == 0 || slices.Contains(s.key, "X") || g.IntN(4) == 0:
		g.counted = append(g.counted, name)
		g.write(name, "from: "+s.name, asLine(s.name))
	default:
		g.tables = append(g.tables, s.name)
		g.addTable(s.name, fieldWord.ReplaceAllStringFunc(listed(s.key), func(f string) string { return strings.ToLower(f) + "1" }))
		g.write(name, "from: "+s.name, "filter: «"+strings.Join(s.key, " != nil && ")+" != nil»", "map: {k1: «K», s1: «S», x1: «X * 1», d1: «D», t1: «T»}", "sink: "+s.name)
	}
}

// Each operation writes the stream out, or returns false if it cannot follow its inputs.

func (g *generator) compute(out *stream, in, _ stream) bool {
	out.updating, out.ordered, out.timed, out.key = in.updating, in.ordered, in.timed, in.key
	var entries []string
	for _, field := range fields[:4] {
		if g.IntN(3) > 0 || len(entries) == 0 && field == "D" {
			entries = append(entries, field+": «"+g.value(field)+"»")
			if slices.Contains(in.key, field) {
				out.key = nil
			}
		}
	}
	g.write(out.name, "from: "+in.name, "each: {"+strings.Join(entries, ", ")+"}")
	return true
}

func (g *generator) filter(out *stream, in, _ stream) bool {
	out.updating, out.ordered, out.timed, out.key = in.updating, in.ordered, in.timed, in.key
	g.write(out.name, "from: "+in.name, "filter: «"+g.formula("bool", 2)+" || "+g.formula("bool", 1)+"»")
	return true
}

func (g *generator) explode(out *stream, in, _ stream) bool {
	out.updating, out.ordered, out.timed = in.updating, in.ordered, in.timed
	g.write(out.name, "from: "+in.name, "explode: {"+oneOf(g, "K: «[K, 1]»", "S: «"+g.formula("list", 1)+"»")+"}")
	return true
}

func (g *generator) merge(out *stream, in, other stream) bool {
	out.updating, out.depth, out.joins = in.updating || other.updating, max(in.depth, other.depth)+1, max(in.joins, other.joins)
	g.write(out.name+"_other", "from: "+other.name, "project: [T, D, X, S, K]")
	g.write(out.name, "merge: ["+in.name+", "+out.name+"_other]")
	return true
}

func (g *generator) group() (key, operations []string) {
	if key = oneOf(g, nil, []string{"K"}, []string{"K"}, []string{"S"}, []string{"S", "K"}, []string{"T"}, []string{"X"}, []string{"D"}); key == nil {
		return nil, nil
	}
	return key, []string{"group_by: " + listed(key)}
}

// aggregates returns calls for all fields but some, and the operation that gives their results the fields' types again.
func (g *generator) aggregates(but []string, in stream, canCollect bool) (calls, after string) {
	var entries, restored []string
	for _, field := range fields {
		if slices.Contains(but, field) {
			continue
		}
		choices := append([]string{"min(#)", "max(#)"}, map[string][]string{
			"K": {"count()", "count(S)", "sum(K)", "sum(X > 1 ? 1 : 0)", "count_distinct(X * K)", "approx_distinct(T)", "count_distinct(K > 2 ? S : nil)"},
			"X": {"sum(X)", "avg(X)", "avg(K)"},
			"D": {"sum(D)", "avg(D)"},
		}[field]...)
		if in.updating || in.ordered {
			choices = append(choices, "min_by(#, "+oneOf(g, fields...)+")", "max_by(#, "+oneOf(g, fields...)+")")
		}
		if field == "X" && (in.updating || in.depth == 0) { // so few values need no sketch
			choices = append(choices, "quantile(X, "+oneOf(g, "0", "0.07", "0.5", "0.999", "1")+")", "quantile(K, 0.25)")
		}
		if in.ordered {
			choices = append(choices, "first(#)", "last(#)")
		}
		if in.ordered && canCollect && field == "S" {
			choices = append(choices, "collect(S)", "collect(D)")
		}
		call := strings.Replace(oneOf(g, choices...), "#", field, 1)
		entries = append(entries, field+": «"+call+"»")
		switch {
		case strings.HasPrefix(call, "collect"):
			restored = append(restored, "S: «join(S, ' ')[:40]»")
		case call == "avg(D)":
			restored = append(restored, "D: «round(D * 1000, 2)»")
		case strings.HasPrefix(call, "avg"):
			restored = append(restored, "X: «floor(X * 64) / 8»")
		}
	}
	after = allFields
	if restored != nil {
		after = "each: {" + strings.Join(restored, ", ") + "}, " + after
	}
	return "aggregate: {" + strings.Join(entries, ", ") + "}", after
}

func (g *generator) aggregate(out *stream, in, _ stream) bool {
	key, operations := g.group()
	calls, after := g.aggregates(key, in, true)
	out.updating, out.key, g.states = true, key, append(g.states, out.name+": {}")
	operations = append(operations, "persistent_aggregate: {state: "+out.name+", "+calls+"}")
	if in.updating && g.IntN(2) == 0 {
		g.write(out.name, "from: "+in.name, append(operations, after)...)
		return true
	}
	g.write(out.name+"_writer", "from: "+in.name, operations...)
	g.write(out.name, "changes: "+out.name, after)
	return true
}

func (g *generator) upsert(out *stream, in, _ stream) bool {
	options := ""
	switch out.key = in.key; {
	case in.ordered:
		out.key, options = oneOf(g, []string{"K"}, []string{"S"}, []string{"K", "S"}), oneOf(g, "", ", delete: «X > 3»")
	case !in.updating || in.key == nil:
		return false
	}
	out.updating, g.states = true, append(g.states, out.name+": {}")
	g.write(out.name+"_writer", "from: "+in.name, "partition_persist: {state: "+out.name+", key: "+listed(out.key)+options+"}")
	g.write(out.name, "changes: "+out.name, allFields)
	return true
}

func (g *generator) top(out *stream, in, _ stream) bool {
	key, operations := g.group()
	var order []string
	for _, field := range g.Perm(len(fields))[:1+g.IntN(2)] {
		order = append(order, fields[field]+oneOf(g, "", " desc"))
	}
	n := oneOf(g, 1, 2, 3, 9)
	options := fmt.Sprintf("n: %d, sort_by: %s", n, listed(order))
	switch out.updating, out.key = true, in.key; {
	case g.IntN(2) == 0 && !slices.Contains(key, "K"):
		out.key, operations = append(slices.Clip(key), "K"), append(operations, "top: {"+options+", rank: rank}", "each: {K: rank}", allFields)
	case n == 1:
		out.key, operations = key, append(operations, "top: {"+options+"}")
	default:
		operations = append(operations, "top: {"+options+"}")
	}
	g.write(out.name, "from: "+in.name, operations...)
	return true
}

// join writes a join of any type, and reports whether it is inner.
func (g *generator) join(out *stream, in, other stream, key, within string) bool {
	kind := oneOf(g, "inner", "left", "right", "outer")
	out.depth, out.joins = max(in.depth, other.depth)+1, in.joins+other.joins+1
	var entries, combined []string
	for _, field := range fields {
		name := strings.ToLower(field) + "2"
		if field == key {
			name = field
		} else {
			combined = append(combined, field+": «"+oneOf(g, field+" ?? "+name, name+" ?? "+field)+"»")
		}
		entries = append(entries, name+": «"+field+"»")
	}
	g.write(out.name+"_other", "from: "+other.name, "map: {"+strings.Join(entries, ", ")+"}")
	g.write(out.name, fmt.Sprintf("join: {streams: [%s, %s_other], key: [%s], type: %s, within: %s}", in.name, out.name, key, kind, within),
		"each: {"+strings.Join(combined, ", ")+"}", allFields)
	return kind == "inner"
}

func (g *generator) joinForever(out *stream, in, other stream) bool {
	if in.joins+other.joins > 1 { // there would be too many rows
		return false
	}
	key := oneOf(g, fields...)
	if len(in.key) == 1 && g.IntN(2) == 0 {
		key = in.key[0]
	}
	inner := g.join(out, in, other, key, "forever")
	out.updating = in.updating || other.updating || !inner
	if inner && slices.Equal(other.key, []string{key}) && slices.Equal(in.key, other.key) {
		out.key = in.key
	}
	return true
}

func (g *generator) joinWithin(out *stream, in, other stream) bool {
	if in.timed && other.timed {
		g.join(out, in, other, oneOf(g, "K", "S"), oneOf(g, "2s", "[0s, 5s]"))
	}
	return in.timed && other.timed
}

func (g *generator) window(out *stream, in, _ stream) bool {
	if !in.timed {
		return false
	}
	key, kind := oneOf(g, []string{"K"}, []string{"S"}, []string{"K", "S"}, nil), oneOf(g, "tumbling: 10s", "sliding: {size: 20s, every: 10s}", "session: 4s")
	calls, after := g.aggregates(append(key, "T"), in, strings.HasPrefix(kind, "tumbling"))
	operations := []string{"window: {" + kind + ", time: T, " + calls + "}", "each: {T: window_start}", after}
	if key != nil {
		operations = slices.Insert(operations, 0, "group_by: "+listed(key))
	}
	g.write(out.name, "from: "+in.name, operations...)
	return true
}

func (g *generator) over(out *stream, in, _ stream) bool {
	if !in.ordered {
		return false
	}
	options := oneOf(g, "", "inclusive: true, ")
	if out.ordered = !in.timed || g.IntN(2) == 0; !out.ordered {
		options += "time: T, "
	}
	calls, after := g.aggregates([]string{"S", "T"}, in, false)
	g.write(out.name, "from: "+in.name, "group_by: [S]", "over: {"+options+calls+"}", after)
	out.ordered = false // it keeps the order only within each group
	return true
}

func (g *generator) dedupe(out *stream, in, _ stream) bool {
	if in.ordered {
		g.write(out.name, "from: "+in.name, "dedupe: {key: "+oneOf(g, "[K]", "[K, S]", "[X]")+"}")
	}
	return in.ordered
}
