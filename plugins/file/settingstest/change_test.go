package settingstest

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var rounds = flag.Int("rounds", 9, "how many times each option is changed")

// outcome is how the run after a change ended.
type outcome string

const (
	wentOn   outcome = "went on"
	refused  outcome = "refused the change"
	badInput outcome = "failed as a clean run does"
)

func TestAChangeGivesACleanResultOrARefusal(t *testing.T) {
	outcomes, ran := map[outcome]int{}, 0
	for i, option := range options {
		for round := range *rounds {
			t.Run(fmt.Sprint(option, "-", round), func(t *testing.T) {
				ran++
				w := newWorld(t, rand.New(rand.NewPCG(uint64(round), uint64(i))), option == "watermark")
				if round%4 == 3 {
					w.memory = 1 // evicts everything after each batch
				}
				outcomes[w.change(option, round%3 == 0)]++
			})
		}
	}
	t.Log(outcomes)
	if ran == len(options)**rounds && (outcomes[wentOn] < ran/2 || outcomes[refused] < ran/30) {
		t.Error("the generator has stopped making useful cases")
	}
}

// choose returns two valid sets of options that differ in the given one.
func (w *world) choose(option string, header bool) (before, after map[string]string) {
	for range 10_000 {
		before = map[string]string{
			"path": "in/*", "format": "csv", "fields": values["fields"][0], "batch.interval": "1ms",
			"delimiter": fmt.Sprintf("%q", w.delimiter), "header": fmt.Sprint(header),
			"batch.max_bytes": pick(w.random, values["batch.max_bytes"]...),
		}
		for _, name := range []string{pick(w.random, options...), pick(w.random, options...), option} {
			before[name] = pick(w.random, values[name]...)
		}
		if option == "pattern" || w.random.IntN(30) == 0 {
			before["format"], before["delimiter"], before["header"] = pick(w.random, "regex", unset), unset, unset
		}
		after = maps.Clone(before)
		after[option] = pick(w.random, values[option]...)
		if option == "format" && after[option] != "csv" && after[option] != "tsv" {
			after["delimiter"], after["header"] = unset, unset
		}
		// This asks for a result that is not a clean run's.
		accepts := after["on_change"] == "continue" && option != "on_change"
		if after[option] != before[option] && !accepts && w.plan(before, false) != nil && w.plan(after, false) != nil {
			return before, after
		}
	}
	w.t.Fatalf("no change of %s is valid", option)
	return nil, nil
}

func (w *world) change(option string, killed bool) outcome {
	header := w.random.IntN(3) > 0
	before, after := w.choose(option, header)
	w.t.Logf("skip: %t, killed: %t\nbefore: %v\nafter:  %v", w.skips, killed, before, after)
	w.grow(header)
	store := w.newStore()
	if killed {
		store = w.kill(w.plan(before, w.skips), 1+w.random.IntN(3))
	} else if _, err := w.finish(w.plan(before, w.skips), store); err != nil {
		w.t.Log("the first run failed: ", err)
	}
	// Only `start: latest` can tell whether a clean run began now or after the files grew.
	early := map[bool]string{}
	for isAfter, set := range map[bool]map[string]string{false: before, true: after} {
		if set["start"] == "latest" {
			early[isAfter] = w.newStore()
			_, _ = w.finish(w.plan(set, true), early[isAfter])
		}
	}
	if w.random.IntN(4) > 0 {
		w.grow(false)
	}

	result := w.check(after, store, early[true])
	if result.err == nil || !strings.Contains(result.err.Error(), "undo the change") {
		return result.outcome
	}
	named := "`" + option + "`"
	if !strings.Contains(result.err.Error(), named) {
		w.t.Errorf("the refusal does not name %s: %v", named, result.err)
	}
	if undone := w.check(before, store, early[false]); undone.outcome == refused {
		w.t.Errorf("the change was undone, and still: %v", undone.err)
	}
	return refused
}

type result struct {
	outcome outcome
	err     error
}

// check runs on from a store, and compares the result with that of a clean run.
func (w *world) check(set map[string]string, store, earlyStore string) result {
	got, err := w.finish(w.plan(set, w.skips), store)
	if err != nil && strings.Contains(err.Error(), "undo the change") {
		return result{refused, err}
	}
	if err != nil {
		if _, cleanErr := w.finish(w.plan(set, w.skips), earlyStore); cleanErr == nil {
			w.t.Errorf("a clean run does not fail, but this one did: %v", err)
		}
		return result{badInput, err}
	}
	// A line that was harmless under the old options may be a bad record now; the good ones must agree.
	want, err := w.finish(w.plan(set, true), "")
	if earlyStore != "" && !slices.Equal(got, want) {
		want, err = w.finish(w.plan(set, true), earlyStore)
	}
	if err != nil || !slices.Equal(got, want) {
		w.t.Errorf("got %d rows, but a clean run gives %d (%v)\n got %v\nwant %v", len(got), len(want), err, got, want)
	}
	return result{wentOn, nil}
}
