package executor_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// formula is an expression with its meaning.
type formula struct {
	text, kind string
	value      func(record) any
}

// ofKind returns the stream's fields of the given kinds.
func (f *flow) ofKind(kinds ...string) []string {
	return slices.DeleteFunc(slices.Clone(f.fields), func(name string) bool { return !slices.Contains(kinds, f.kinds[name]) })
}

func (f *flow) set(name, kind string) {
	if f.kinds[name] = kind; !slices.Contains(f.fields, name) {
		f.fields = append(f.fields, name)
	}
}

// strict is a formula on one field that gives nil for nil.
func strict[T any](format, field, kind string, apply func(T) any) formula {
	return formula{fmt.Sprintf(format, field), kind, func(r record) any {
		if value, ok := r.values[field].(T); ok {
			return apply(value)
		}
		return nil
	}}
}

func (s *sketch) formula(f *flow, kind string) formula {
	field := anyOf(s, f.ofKind("int", "string")...)
	switch same := (formula{field, kind, func(r record) any { return r.values[field] }}); f.kinds[field] + " to " + kind {
	case "int to int":
		return anyOf(s, same, strict("%s %% 3", field, kind, func(n int) any { return n % 3 }), formula{field + " ?? 4", kind, func(r record) any {
			if r.values[field] == nil {
				return 4
			}
			return r.values[field]
		}})
	case "int to string":
		return formula{field + ` > 2 ? "elm" : "oak"`, kind, func(r record) any {
			if n, _ := r.values[field].(int); n > 2 {
				return "elm"
			}
			return "oak"
		}}
	case "string to int":
		return strict("len(%s)", field, kind, func(text string) any { return len(text) })
	default:
		return anyOf(s, same, same, strict("trim(%s)", field, kind, func(text string) any { return strings.TrimSpace(text) }))
	}
}

func (s *sketch) condition(f *flow, among []string) formula {
	field := anyOf(s, among...)
	switch {
	case s.oneIn(4):
		return formula{field + " != nil", "bool", func(r record) any { return r.values[field] != nil }}
	case f.kinds[field] == "int":
		return strict("%s %% 3 < 2", field, "bool", func(n int) any { return n%3 < 2 })
	}
	return strict(`%s > "b"`, field, "bool", func(text string) any { return text > "b" })
}

// someFields returns one or two fields that can be compared.
func (s *sketch) someFields(f *flow) []string {
	return slices.Compact([]string{anyOf(s, f.ofKind("int", "string")...), anyOf(s, f.ofKind("int", "string")...)}[:1+s.random.IntN(2)])
}

// add writes an operation that makes a node, and returns its line.
func (s *sketch) add(f *flow, text string, meaning step) int {
	line := s.write("      - %s", text)
	if f.broadcast {
		f.steps = append(f.steps, func(e *evaluation, _ int, in []record) (copies []record) {
			for task := range e.tasks[line] {
				copies = append(copies, mapped(in, func(r record) record { return record{r.values, task} })...)
			}
			return copies
		})
	}
	f.broadcast, f.steps = false, append(f.steps, meaning)
	return line
}

func (s *sketch) addPerTuple(f *flow, text string, meaning func(record) []record) {
	s.add(f, text, func(_ *evaluation, _ int, in []record) []record { return slices.Concat(mapped(in, meaning)...) })
}

func (s *sketch) operate(f *flow) {
	anyOf(s, s.each, s.filter, s.project, s.explode, s.hint, s.hint, s.aggregate, s.partitionAggregate, s.firstN, s.query, s.query,
		s.persistentAggregate, s.partitionPersist, s.sink,
		s.showTasks, s.showTasks, func(f *flow) { s.repartition(f, true) }, func(f *flow) { s.repartition(f, true); s.filter(f); s.hint(f) },
		func(f *flow) { s.addPerTuple(f, "peek: here", func(r record) []record { return []record{r} }) },
		func(f *flow) { s.mapTo(f, []string{"k", "v"}, []formula{s.formula(f, "string"), s.formula(f, "int")}) },
	)(f)
}

// showTasks makes the task of each tuple count for the result.
func (s *sketch) showTasks(f *flow) {
	s.repartition(f, true)
	s.partitionAggregate(f)
	s.hint(f)
	s.sink(f)
}

func (s *sketch) hint(*flow) {
	s.write("      - %s", anyOf(s, "parallelism: 2", "parallelism: 3", "parallelism: 4", "name: part"))
}

func (s *sketch) each(f *flow) {
	name, value := anyOf(s, s.fresh("f"), anyOf(s, f.fields...)), s.formula(f, anyOf(s, "int", "string"))
	f.set(name, value.kind)
	second, later := s.fresh("f"), s.formula(f, "int")
	f.set(second, "int")
	s.addPerTuple(f, fmt.Sprintf("each: {%s: '%s', %s: '%s'}", name, value.text, second, later.text), func(r record) []record {
		r = r.with(name, value.value(r))
		return []record{r.with(second, later.value(r))}
	})
}

func (s *sketch) mapTo(f *flow, names []string, values []formula) {
	var entries []string
	f.fields = nil
	for i, name := range names {
		f.set(name, values[i].kind)
		entries = append(entries, fmt.Sprintf("%s: '%s'", name, values[i].text))
	}
	s.addPerTuple(f, "map: {"+strings.Join(entries, ", ")+"}", func(r record) []record {
		out := r.only(nil)
		for i, name := range names {
			out.values[name] = values[i].value(r)
		}
		return []record{out}
	})
}

func (s *sketch) filter(f *flow) {
	condition := s.condition(f, f.ofKind("int", "string"))
	s.add(f, "filter: "+condition.text, func(_ *evaluation, _ int, in []record) []record {
		return slices.DeleteFunc(slices.Clone(in), func(r record) bool { return condition.value(r) != true })
	})
}

func (s *sketch) project(f *flow) {
	kept := s.someFields(f)
	f.fields = slices.Clone(kept)
	s.addPerTuple(f, "project: "+listed(kept), func(r record) []record { return []record{r.only(kept)} })
}

func (s *sketch) explode(f *flow) {
	name, text := anyOf(s, s.fresh("word"), anyOf(s, f.fields...)), s.formula(f, "string")
	f.set(name, "string")
	s.addPerTuple(f, fmt.Sprintf("explode: {%s: 'words(%s)'}", name, text.text), func(r record) []record {
		words, _ := text.value(r).(string)
		return mapped(strings.Fields(words), func(word string) record { return r.with(name, word) })
	})
}

func (s *sketch) repartition(f *flow, mayBroadcast bool) {
	how := anyOf(s, "shuffle", "local_or_shuffle", "global", "batch_global", "identity_partition", "partition_by", "broadcast", "broadcast")
	text, key := how, []string(nil)
	if how == "partition_by" || how == "broadcast" && !mayBroadcast {
		how, key = "partition_by", s.someFields(f)
		text = "partition_by: " + listed(key)
	}
	s.addPerTuple(f, text, func(r record) []record {
		if how != "identity_partition" {
			r = r.placedBy(key)
		}
		return []record{r}
	})
	f.broadcast = how == "broadcast"
	f.ordered = f.ordered && !f.broadcast
	f.placed = !strings.HasSuffix(how, "shuffle") && (f.placed || how != "identity_partition")
}

func (s *sketch) maybeGroup(f *flow) []string {
	if s.oneIn(3) {
		return nil
	}
	key := s.someFields(f)
	s.write("      - group_by: %s", listed(key))
	return key
}

// calls chooses aggregates, and gives the stream their fields.
func (s *sketch) calls(f *flow, key []string) (calls []call, text string) {
	calls = []call{{s.fresh("n"), "count", nil}}
	kinds := []string{"int"}
	for range s.random.IntN(3) {
		x, by := anyOf(s, f.ofKind("int", "string")...), anyOf(s, f.ofKind("int", "string")...)
		choices := map[string]string{"count": "int", "count_distinct": "int", "min": f.kinds[x], "max": f.kinds[x]}
		if f.kinds[x] == "int" {
			choices["sum"], choices["avg"] = "int", "other"
		} else {
			choices["approx_distinct"] = "int" // exact, for so few strings
		}
		if f.ordered {
			maps.Copy(choices, map[string]string{"first": f.kinds[x], "last": f.kinds[x], "min_by": f.kinds[x], "max_by": f.kinds[x], "collect": "other"})
		}
		c := call{s.fresh("a"), anyOf(s, slices.Sorted(maps.Keys(choices))...), []string{x}}
		if strings.HasSuffix(c.function, "_by") {
			c.arguments = []string{x, by}
		}
		calls, kinds = append(calls, c), append(kinds, choices[c.function])
	}
	f.fields, f.ordered = slices.Clone(key), false
	for i, c := range calls {
		f.set(c.result, kinds[i])
	}
	return calls, "{" + strings.Join(mapped(calls, func(c call) string {
		return fmt.Sprintf("%s: '%s(%s)'", c.result, c.function, strings.Join(c.arguments, ", "))
	}), ", ") + "}"
}

func (s *sketch) aggregate(f *flow) {
	key := s.maybeGroup(f)
	calls, text := s.calls(f, key)
	f.placed = true
	s.add(f, "aggregate: "+text, func(_ *evaluation, _ int, in []record) []record { return aggregated(in, key, calls) })
}

func (s *sketch) partitionAggregate(f *flow) {
	if !f.placed {
		return
	}
	key := s.maybeGroup(f)
	calls, text := s.calls(f, key)
	var line int
	line = s.add(f, "partition_aggregate: "+text, func(e *evaluation, _ int, in []record) []record {
		return aggregatedByTask(in, e.tasks[line], key, calls)
	})
}

func (s *sketch) firstN(f *flow) {
	key := s.maybeGroup(f)
	n, sortBy, descending, ties := 1+s.random.IntN(3), s.someFields(f)[0], s.oneIn(2), !f.ordered || s.oneIn(3)
	text := fmt.Sprintf("first_n: {n: %d, sort_by: %s, descending: %t, ties: %t}", n, sortBy, descending, ties)
	if !ties && s.oneIn(3) {
		text, sortBy = fmt.Sprintf("first_n: {n: %d}", n), ""
	}
	f.ordered, f.placed = false, true
	s.add(f, text, func(_ *evaluation, _ int, in []record) (out []record) {
		for _, group := range groupsOf(in, key) {
			out = append(out, firstOf(group, n, sortBy, descending, ties)...)
		}
		return mapped(out, func(r record) record { return r.placedBy(key) })
	})
}

func (s *sketch) addState(f *flow, key []string) *keeper {
	values := slices.DeleteFunc(slices.Clone(f.fields), func(name string) bool { return slices.Contains(key, name) })
	state := &keeper{name: s.fresh("state"), key: key, values: values, kinds: maps.Clone(f.kinds), writer: f}
	s.states = append(s.states, state)
	s.declare("states", "%s: %s", state.name, anyOf(s, "{}", "{}", "{partitions: 3}"))
	return state
}

func (s *sketch) persistentAggregate(f *flow) {
	if f.isDRPC {
		return
	}
	key := s.maybeGroup(f)
	calls, text := s.calls(f, key)
	state := s.addState(f, key)
	f.placed = true
	s.add(f, fmt.Sprintf("persistent_aggregate: {state: %s, aggregate: %s}", state.name, text), func(e *evaluation, _ int, in []record) []record {
		e.written[state] = append(e.written[state], in...)
		// Ungrouped combiners give their zero for a batch with no tuples; reducers are not called.
		always := len(key) == 0 && !slices.ContainsFunc(calls, call.isReducer)
		var rows []record
		if always || len(e.written[state]) > 0 {
			rows = aggregated(e.written[state], key, calls)
		}
		e.history[state] = append(e.history[state], rows)
		inBatch := map[string]bool{}
		for _, r := range in {
			inBatch[r.key(key)] = true
		}
		return slices.DeleteFunc(slices.Clone(rows), func(r record) bool { return !always && !inBatch[r.key(key)] })
	})
}

func (s *sketch) partitionPersist(f *flow) {
	if f.isDRPC {
		return
	}
	if !f.ordered {
		s.project(f) // when all fields are in the key, it does not matter which tuple is the last
	}
	key := slices.Clone(f.fields)
	if f.ordered {
		key = s.someFields(f)
	}
	state, remove := s.addState(f, key), anyOf(s, formula{"false", "bool", func(record) any { return false }}, s.condition(f, f.ofKind("int", "string")))
	text := fmt.Sprintf("partition_persist: {state: %s, key: %s, delete: '%s'}", state.name, listed(key), remove.text)
	s.add(f, strings.Replace(text, ", delete: 'false'", "", 1), func(e *evaluation, _ int, in []record) []record {
		e.written[state] = append(e.written[state], in...)
		last := mapped(groupsOf(e.written[state], key), func(group []record) record { return group[len(group)-1] })
		e.history[state] = append(e.history[state], slices.DeleteFunc(last, func(r record) bool { return remove.value(r) == true }))
		return in
	})
}

func (s *sketch) query(f *flow) {
	state, group := anyOf(s, s.states...), s.maybeGroup(f)
	scan := len(state.key) == 0 || s.oneIn(5)
	key := mapped(state.key, func(name string) formula { return s.formula(f, state.kinds[name]) })
	how := "key: " + listed(mapped(key, func(k formula) string { return "'" + k.text + "'" }))
	if scan {
		how = "scan: true"
	}
	old, name := anyOf(s, slices.Concat(state.key, state.values, state.values)...), s.fresh("got")
	f.set(name, state.kinds[old])
	f.ordered, f.placed = f.ordered && !scan && state.writer != nil, f.placed || group != nil
	s.add(f, fmt.Sprintf("state_query: {state: %s, %s, fields: {%s: %s}}", state.name, how, name, old), func(e *evaluation, batch int, in []record) (out []record) {
		rows, byKey := e.stateFor(f, state, batch), map[string][]record{}
		for _, row := range rows {
			byKey[row.key(state.key)] = append(byKey[row.key(state.key)], row)
		}
		for _, r := range in {
			found := rows
			if !scan {
				if found = byKey[fmt.Sprintf("%#v", mapped(key, func(k formula) any { return k.value(r) }))]; found == nil {
					found = []record{{}}
				}
			}
			if group != nil {
				r = r.placedBy(group)
			}
			out = bounded(append(out, mapped(found, func(row record) record { return r.with(name, row.values[old]) })...))
		}
		return out
	})
}

func (s *sketch) sink(f *flow) {
	if f.isDRPC {
		return
	}
	name := s.fresh("out")
	s.sinks[name] = slices.Clone(f.fields)
	s.declare("sinks", "%s: {type: memory}", name)
	s.add(f, "sink: "+name, func(e *evaluation, _ int, in []record) []record {
		e.sunk[name] = append(e.sunk[name], in...)
		return in
	})
}
