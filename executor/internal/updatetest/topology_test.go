package updatetest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// stream is a generated stream with the fields k, s and v, and what the model expects of it.
type stream struct {
	name   string
	rows   [][]row // after each number of batches
	key    []int   // fields that no two rows share, or nil
	spouts []string
}

// job is a generated topology.
type job struct {
	*scenario
	streams  []*stream // the updating ones
	lines    []string  // of the section `streams`
	states   map[string]*stream
	sinks    map[string]*stream
	internal []string // states that are seen only through the streams after them
	declared []string // the sinks' definitions
}

// newJob builds a stream from each seed, so that changing one seed is an edit of one stream.
// A seed's low half decides only the operation's options. It returns nil if some stream
// would have too many rows.
func newJob(sc *scenario, seeds []uint64) *job {
	j := &job{scenario: sc, states: map[string]*stream{}, sinks: map[string]*stream{}}
	j.addSources(rand.New(rand.NewPCG(sc.seed, 1)))
	for i, seed := range seeds {
		shape := rand.New(rand.NewPCG(seed>>32, 2))
		out := j.randomStream(shape, rand.New(rand.NewPCG(seed, 3)), fmt.Sprint("t", i))
		if slices.ContainsFunc(out.rows, func(rows []row) bool { return len(rows) > j.mostRows() }) {
			return nil
		}
		j.streams = append(j.streams, out)
		j.addOutputs(shape, out)
	}
	return j
}

func (j *job) mostRows() int { return 200 + 20*j.ids }

func (j *job) hasSinksOf(other *job) bool {
	for name := range other.sinks {
		if j.sinks[name] == nil {
			return false
		}
	}
	return true
}

func (j *job) write(name, source string, operations ...string) {
	j.lines = append(j.lines, fmt.Sprintf("  %s: {%s, operations: [%s]}", name, source, strings.Join(operations, ", ")))
}

func (j *job) yaml() string {
	var states []string
	for _, name := range slices.AppendSeq(slices.Clone(j.internal), maps.Keys(j.states)) {
		states = append(states, name+": {}")
	}
	slices.Sort(states)
	return `on_error: skip
batch: {interval: 0s}
spouts:
  a: {type: script, input: a}
  b: {type: script, input: b}
  log: {type: script, input: log, watermark: {field: at}}
states: {` + strings.Join(states, ", ") + "}\nsinks: {" + strings.Join(j.declared, ", ") + "}\nstreams:\n" + strings.Join(j.lines, "\n") + "\n"
}

func (j *job) fromSpout(name, spout string, key []int, rows func([]record) []row) *stream {
	out := &stream{name: name, key: key, spouts: []string{spout}}
	for _, records := range j.inputs[spout].current {
		out.rows = append(out.rows, rows(records))
	}
	return out
}

// derive returns a stream that is computed from one or two others. It has no rows before the first batch.
func derive(name string, key []int, a, b *stream, rows func(a, b []row) []row) *stream {
	out := &stream{name: name, key: key, spouts: slices.Concat(a.spouts, b.spouts), rows: [][]row{nil}}
	for i := 1; i < len(a.rows); i++ {
		out.rows = append(out.rows, rows(a.rows[i], b.rows[i]))
	}
	return out
}

const projection = "project: [k, s, v]"

func plainRows(records []record) []row {
	return flatMap(records, func(r record) []row { return []row{{r.k, r.s, r.v}} })
}

func rowsByID(records []record) []row {
	return flatMap(records, func(r record) []row { return []row{{r.id, r.s, r.v}} })
}

// addSources adds each way for an updating stream to start. Edits leave these alone.
func (j *job) addSources(r *rand.Rand) {
	j.write("ta", "from: a", projection)
	j.write("tb", "from: b", "map: {k: id, s: s, v: v}")
	j.write("appended", "from: log", projection)
	appended := j.fromSpout("appended", "log", nil, plainRows)
	j.streams = []*stream{j.fromSpout("ta", "a", nil, plainRows), j.fromSpout("tb", "b", []int{k}, rowsByID)}
	if j.oneGroup {
		j.write("all", "merge: [a, b, log]", "filter: false")
	}

	j.write("upsert", "from: appended", "partition_persist: {state: latest, key: [k], delete: v == 0}")
	j.write("upserted", "changes: latest")
	j.states["latest"] = derive("upserted", []int{k}, appended, appended, func(rows, _ []row) (out []row) {
		for _, versions := range groups(rows, []int{k}) {
			if last := versions[len(versions)-1]; last[v] != int64(0) {
				out = append(out, last)
			}
		}
		return out
	})
	j.write("total", "from: appended", "group_by: [k, s]", "persistent_aggregate: {state: totals, aggregate: {v: sum(v)}}")
	j.write("totalled", "changes: totals")
	j.states["totals"] = derive("totalled", []int{k, s}, appended, appended, func(rows, _ []row) []row {
		return aggregateRows(rows, []int{k, s}, map[int]aggregateCall{v: {value: sum}})
	})
	j.streams = append(j.streams, j.states["latest"], j.states["totals"], j.top(r, "best", appended))
	if joined := j.join(r, "joined", appended, j.streams[1]); j.ids < 100 {
		j.streams = append(j.streams, joined)
	}
	if !j.edits { // the rows of these are not stored, so an edit after them is refused
		j.streams = append(j.streams, j.earlyWindow(r, "early"), j.merge("mixed", appended, j.streams[0]))
	}
}

func (j *job) earlyWindow(r *rand.Rand, name string) *stream {
	kind := pick(r, "tumbling: 10s", "sliding: {size: 10s, every: 5s}", "session: 5s")
	j.write(name, "from: log", "group_by: [s]", "window: {"+kind+", time: at, early: true, aggregate: {v: sum(v)}}",
		"map: {k: window_start.Unix(), s: s, v: v}")
	return j.fromSpout(name, "log", []int{k, s}, func(records []record) []row {
		return windowRows(records, func(second, previous int64, previousStarts []int64) []int64 {
			switch {
			case strings.HasPrefix(kind, "tumbling"):
				return []int64{second / 10 * 10}
			case strings.HasPrefix(kind, "sliding"):
				return []int64{second / 5 * 5, second/5*5 - 5}
			case previousStarts != nil && second-previous < 5:
				return previousStarts
			}
			return []int64{second}
		})
	})
}

func (j *job) randomStream(shape, r *rand.Rand, name string) *stream {
	recent := j.streams[max(0, len(j.streams)-2):]
	in, other := pick(shape, pick(shape, j.streams...), pick(shape, recent...)), pick(shape, j.streams...)
	switch shape.IntN(10) {
	case 0, 1:
		return j.aggregate(r, name, in)
	case 2, 3:
		return j.top(r, name, in)
	case 4, 5:
		return j.join(r, name, in, other)
	case 6:
		return j.aggregateFractions(r, name, in)
	case 7:
		return j.merge(name, in, other)
	}
	return j.stateless(r, name, in)
}

func (j *job) stateless(r *rand.Rand, name string, in *stream) *stream {
	n := 2 + r.Int64N(3)
	type choice struct {
		text     string
		keepsKey bool
		rows     func(row) []row
	}
	c := pick(r,
		choice{fmt.Sprintf("filter: '(v ?? 0) >= %d'", n), true, func(x row) []row {
			if orElse(x[v], 0) < n {
				return nil
			}
			return []row{x}
		}},
		choice{"each: {v: '20 % (v ?? 3)'}", false, func(x row) []row {
			if x[v] == int64(0) {
				return nil // the expression fails
			}
			return []row{{x[k], x[s], 20 % orElse(x[v], 3)}}
		}},
		choice{fmt.Sprintf("map: {k: '(v ?? 0) %% %d', s: s, v: 1}", n), false, func(x row) []row { return []row{{orElse(x[v], 0) % n, x[s], int64(1)}} }},
		choice{"explode: {v: '[v ?? 0, 1]'}", false, func(x row) []row { return []row{{x[k], x[s], orElse(x[v], 0)}, {x[k], x[s], int64(1)}} }},
		choice{"shuffle, filter: true, parallelism: 3, partition_by: [s]", true, func(x row) []row { return []row{x} }},
		choice{"broadcast, filter: true, parallelism: 2, global", false, func(x row) []row { return []row{x, x} }},
	)
	j.write(name, "from: "+in.name, c.text)
	out := derive(name, nil, in, in, func(rows, _ []row) []row { return flatMap(rows, c.rows) })
	if c.keepsKey {
		out.key = in.key
	}
	return out
}

func (j *job) merge(name string, a, b *stream) *stream {
	j.write(name+"_other", "from: "+b.name, "project: [v, k, s]")
	j.write(name, "merge: ["+a.name+", "+name+"_other]")
	return derive(name, nil, a, b, func(a, b []row) []row { return slices.Concat(a, b) })
}

func (j *job) join(r *rand.Rand, name string, a, b *stream) *stream {
	joinType := pick(r, "inner", "left", "right", "outer")
	j.write(name+"_right", "from: "+b.name, "map: {s2: s, k: k, v2: v}")
	j.write(name, fmt.Sprintf("join: {streams: [%s, %s_right], key: [k], within: forever, type: %s}", a.name, name, joinType),
		"map: {k: k, s: 's ?? s2', v: '(v ?? 7) + 2 * (v2 ?? 5)'}")
	return derive(name, nil, a, b, func(a, b []row) []row { return joinRows(a, b, joinType, j.mostRows()) })
}

func fieldList(fields []int) string {
	var names []string
	for _, field := range fields {
		names = append(names, fieldNames[field])
	}
	return "[" + strings.Join(names, ", ") + "]"
}

func randomGroup(r *rand.Rand) (key []int, operations []string) {
	key = pick(r, nil, []int{k}, []int{s}, []int{s, k})
	if key == nil {
		return nil, nil
	}
	return key, []string{"group_by: " + fieldList(key)}
}

func (j *job) aggregate(r *rand.Rand, name string, in *stream) *stream {
	key, operations := randomGroup(r)
	calls := map[int]aggregateCall{}
	var entries []string
	for field, choices := range [][]aggregateCall{k: intAggregates, s: stringAggregates, v: intAggregates} {
		if !slices.Contains(key, field) {
			calls[field] = pick(r, choices...)
			entries = append(entries, fmt.Sprintf("%s: '%s'", fieldNames[field], calls[field].text))
		}
	}
	operations = append(operations, fmt.Sprintf("persistent_aggregate: {state: %s, aggregate: {%s}}", name, strings.Join(entries, ", ")))
	if r.IntN(2) == 0 {
		j.write(name, "from: "+in.name, append(operations, projection)...)
	} else {
		j.write(name+"_writer", "from: "+in.name, operations...)
		j.write(name, "changes: "+name, projection)
	}
	j.states[name] = derive(name, key, in, in, func(rows, _ []row) []row { return aggregateRows(rows, key, calls) })
	return j.states[name]
}

func (j *job) top(r *rand.Rand, name string, in *stream) *stream {
	key, operations := randomGroup(r)
	n, sortBy, order, ranked := 1+r.IntN(4), r.IntN(3), pick(r, "", " asc", " desc"), r.IntN(2) == 0
	unique, options := in.key, fmt.Sprintf("n: %d, sort_by: [%s%s]", n, fieldNames[sortBy], order)
	if ranked {
		unique, operations = append(slices.Clip(key), v), append(operations, "top: {"+options+", rank: place}", "map: {k: k, s: s, v: place}")
	} else {
		operations = append(operations, "top: {"+options+"}")
	}
	j.write(name, "from: "+in.name, operations...)
	return derive(name, unique, in, in, func(rows, _ []row) []row { return topRows(rows, key, n, sortBy, order == " desc", ranked) })
}

// addOutputs shows a stream's rows in some sinks and states. An edit cannot change a
// sink's key, so that is a part of its name.
func (j *job) addOutputs(r *rand.Rand, in *stream) {
	addSink := func(kind, options string) {
		name := in.name + "_" + kind + strings.NewReplacer("[", "_", "]", "", ", ", "", " ", "", ",", "", "key:", "").Replace(options)
		j.declared, j.sinks[name] = append(j.declared, fmt.Sprintf("%s: {type: %s%s}", name, kind, options)), in
		j.write("to_"+name, "from: "+in.name, "sink: "+name)
	}
	if r.IntN(3) > 0 {
		addSink("changelog", "")
	}
	if in.key == nil {
		return
	}
	if r.IntN(2) == 0 {
		addSink(pick(r, "keyed", "report"), ", key: "+fieldList(in.key))
	}
	if name := in.name + "_rows"; r.IntN(2) == 0 {
		j.states[name] = in
		j.write("to_"+name, "from: "+in.name, "partition_persist: {state: "+name+", key: "+fieldList(in.key)+"}")
	}
}
