package executor_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"tridentctl/plugins/tuple"
)

// sketch is a random topology, with what each of its parts is supposed to do.
type sketch struct {
	random  *rand.Rand
	spouts  map[string][]record
	streams []*flow
	states  []*keeper // the first is a table
	sinks   map[string][]string
	lines   []string // of the streams, with which the file starts
	rest    map[string][]string
	names   int
}

// flow is a stream: what is known of its tuples so far, and the steps that make them.
type flow struct {
	name   string
	spout  string // any that feeds it; or the DRPC function
	isDRPC bool
	fields []string
	kinds  map[string]string // int, string or other

	ordered   bool // the language says in which order its tuples come
	placed    bool // and in which task
	broadcast bool // the next operation gets a copy for each of its tasks

	source func(e *evaluation, batch int) []record
	steps  []step
}

type step func(e *evaluation, batch int, in []record) []record

// keeper is a state.
type keeper struct {
	name        string
	key, values []string
	kinds       map[string]string
	writer      *flow
	rows        []record // of a table
}

func anyOf[T any](s *sketch, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *sketch) oneIn(n int) bool { return s.random.IntN(n) == 0 }

func (s *sketch) fresh(prefix string) string {
	s.names++
	return fmt.Sprint(prefix, s.names)
}

// write adds a line, and returns its number.
func (s *sketch) write(format string, args ...any) int {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
	return len(s.lines)
}

func (s *sketch) declare(section, format string, args ...any) {
	s.rest[section] = append(s.rest[section], "  "+fmt.Sprintf(format, args...))
}

func (s *sketch) yaml() string {
	lines := slices.Clone(s.lines)
	for _, section := range []string{"sinks", "states", "spouts"} {
		lines = append(append(lines, section+":"), s.rest[section]...)
	}
	return strings.Join(lines, "\n") + "\nbatch: {interval: 0s}\n"
}

func inJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func listed(names []string) string { return "[" + strings.Join(names, ", ") + "]" }

var (
	trees       = []any{"ash", "elm", "fir", "oak", "yew", "", nil}
	spoutFields = []string{"k", "v", "text"}
)

// newSketch makes a topology whose spouts have up to the given number of rows.
func newSketch(seed uint64, rows int) *sketch {
	s := &sketch{random: rand.New(rand.NewPCG(seed, 0)), spouts: map[string][]record{}, sinks: map[string][]string{}, rest: map[string][]string{}}
	s.write("streams:")
	table := &keeper{name: "table", key: []string{"id"}, values: []string{"score"}, kinds: map[string]string{"id": "string", "score": "int"}}
	for i := range 5 {
		table.rows = append(table.rows, record{values: map[string]any{"id": anyOf(s, trees[:5]...), "score": i}})
	}
	s.states = append(s.states, table)
	s.declare("states", "table: {type: table, path: table.jsonl, key: [id], fields: {id: string, score: int}}")
	for i := range 2 + s.random.IntN(4) {
		if i == 0 || s.oneIn(6) {
			s.extend(s.readSpout(s.addSpout(rows)))
		} else {
			s.extend(s.combine(anyOf(s, s.streams...), anyOf(s, s.streams...)))
		}
	}
	if rows > tuple.ChunkRows {
		// Further down a stream, few tuples may be left, so these get all of a large batch.
		for _, operate := range []func(*flow){s.firstN, s.firstN, s.firstN, s.firstN, s.aggregate, s.showTasks} {
			f := s.readSpout(s.streams[0].spout)
			operate(f)
			s.sink(f)
			s.streams = append(s.streams, f)
		}
	}
	for range s.random.IntN(3) {
		s.extend(s.answerCalls())
	}
	return s
}

func (s *sketch) addSpout(most int) string {
	name := s.fresh("in")
	// In a large batch, padding makes the pieces heavy enough to be shared among workers.
	padding := strings.Repeat(" ", most/20)
	for range most - s.random.IntN(most/2) {
		v := anyOf[any](s, s.random.IntN(9)-2, s.random.IntN(most), s.random.IntN(most), nil)
		text := anyOf[any](s, "elm oak"+padding, "yew"+padding, "ash fir ash"+padding, padding, nil)
		s.spouts[name] = append(s.spouts[name], record{values: map[string]any{"k": anyOf(s, trees...), "v": v, "text": text}})
	}
	s.declare("spouts", "%s: {type: fixed, fields: {k: string, v: int, text: string}, parallelism: %d, batch_size: '${SIZE}', rows: %s}",
		name, anyOf(s, 1, 1, 2, 3), inJSON(mapped(s.spouts[name], func(r record) []any { return r.pick(spoutFields) })))
	return name
}

// start begins a stream that is like another, and returns the line of its source.
func (s *sketch) start(like flow, source string) (*flow, int) {
	like.name, like.steps, like.fields, like.kinds = s.fresh("stream"), nil, slices.Clone(like.fields), maps.Clone(like.kinds)
	s.write("  %s:", like.name)
	line := s.write("    %s", source)
	s.write("    operations:")
	return &like, line
}

func (s *sketch) readSpout(name string) *flow {
	kinds := map[string]string{"k": "string", "v": "int", "text": "string"}
	f, _ := s.start(flow{spout: name, fields: spoutFields, kinds: kinds, ordered: true, placed: true}, "from: "+name)
	f.source = func(e *evaluation, batch int) []record {
		rows := s.spouts[name]
		return rows[min(batch*e.size, len(rows)):min((batch+1)*e.size, len(rows))]
	}
	return f
}

var requests = []string{"elm", "oak ash oak", "", "none"}

func (s *sketch) answerCalls() *flow {
	function := s.fresh("call")
	like := flow{spout: function, isDRPC: true, fields: []string{"args"}, kinds: map[string]string{"args": "string"}, ordered: true}
	f, _ := s.start(like, "drpc: "+function)
	f.source = func(_ *evaluation, batch int) []record {
		return []record{{values: map[string]any{"args": requests[batch]}}}
	}
	return f
}

func (s *sketch) read(input *flow) *flow {
	f, _ := s.start(*input, "from: "+input.name)
	f.source = func(e *evaluation, batch int) []record { return e.outputs[input][batch] }
	return f
}

// combine starts a stream on the first of two others, or on both.
func (s *sketch) combine(a, b *flow) *flow {
	switch s.random.IntN(4) {
	case 0:
		return s.readSpout(a.spout)
	case 1:
		return s.read(a)
	case 2:
		return s.merge(s.reshaped(a, "k", "v"), s.reshaped(b, "v", "k"))
	}
	left, right := s.reshaped(a, "k", "v", s.fresh("left")), s.reshaped(b, s.fresh("right"), "v", "k")
	key, joinType := []string{"k", "v"}, anyOf(s, "inner", "left", "right", "outer")
	like := flow{spout: a.spout, fields: append(key, left.fields[2], right.fields[0]), kinds: maps.Clone(left.kinds), placed: true}
	maps.Copy(like.kinds, right.kinds)
	f, _ := s.start(like, fmt.Sprintf("join: {streams: [%s, %s], key: %s, type: %s}", left.name, right.name, listed(key), joinType))
	f.source = func(e *evaluation, batch int) []record {
		return joined(e.outputs[left][batch], e.outputs[right][batch], key, joinType)
	}
	return f
}

func (s *sketch) merge(a, b *flow) *flow {
	like := *a
	like.ordered, like.placed = false, a.placed && b.placed
	f, _ := s.start(like, fmt.Sprintf("merge: [%s, %s]", a.name, b.name))
	f.source = func(e *evaluation, batch int) []record {
		return slices.Concat(e.outputs[a][batch], e.outputs[b][batch])
	}
	return f
}

// reshaped adds a stream with just these fields, of which k is a string and the others ints.
func (s *sketch) reshaped(input *flow, names ...string) *flow {
	f := s.read(input)
	s.mapTo(f, names, mapped(names, func(name string) formula {
		if name == "k" {
			return s.formula(f, "string")
		}
		return s.formula(f, "int")
	}))
	if s.oneIn(2) {
		s.repartition(f, false)
	}
	s.streams = append(s.streams, f)
	return f
}

func (s *sketch) extend(f *flow) {
	for range 1 + s.random.IntN(7) {
		s.operate(f)
	}
	if f.isDRPC && f.broadcast {
		s.filter(f)
	}
	if !f.isDRPC && !s.oneIn(5) {
		s.sink(f)
	}
	s.streams = append(s.streams, f)
}
