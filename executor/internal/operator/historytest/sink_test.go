package historytest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// picky is a sink that writes a tuple as a line of JSON, and a deletion as - and the first
// field. It rejects a tuple that has the text s2.
var picky = plugins.SinkType{
	Declaration: plugins.Declaration{Name: "picky", Options: []config.Field{{Name: "key", Shape: config.ListOf(config.String)}}},
	Configure:   func(config.Value) plugins.Sink { return pickySink{} },
}

type pickySink struct{}

func (pickySink) Open(context.Context, plugins.SinkEnv) (plugins.SinkWriter, error) {
	return nil, errors.ErrUnsupported
}

func (pickySink) Bind(fields tuple.Schema) (plugins.Encoder, error) {
	return func(dst []byte, tuples *tuple.Chunk, reject func(int, error) error) ([]byte, error) {
		for row := range tuples.Len {
			if line := tuples.FormatObject(nil, fields, row); !strings.Contains(string(line), `"s2"`) {
				dst = append(append(dst, line...), '\n')
			} else if err := reject(row, errors.New("no s2")); err != nil {
				return dst, err
			}
		}
		return dst, nil
	}, nil
}

func (pickySink) BindDeletions(tuple.Schema) (plugins.Encoder, error) {
	return func(dst []byte, tuples *tuple.Chunk, _ func(int, error) error) ([]byte, error) {
		for row := range tuples.Len {
			dst = append(tuples.Columns[0].FormatJSON(append(dst, '-'), row), '\n')
		}
		return dst, nil
	}, nil
}

// withSinks is a topology in which the stream x does something with the changes of the state s.
func withSinks(states, operations string) string {
	return source(0, fmt.Sprintf(`  keyed: {type: picky, key: [id]}
  plain: {type: picky}
on_error: late
states: {s: {}%s}
streams:
  %s
  x: {changes: s, operations: [%s]}`, states, upsertEvents, operations))
}

// wantedByKey returns what the keyed sink must get when its rows, by id, change.
func wantedByKey(before, after map[int64]string) (lines []string, letters int) {
	for id := range before {
		if after[id] == "" {
			lines = append(lines, fmt.Sprint("-", id))
		}
	}
	for id, row := range after {
		if row != before[id] && strings.Contains(row, `"s2"`) {
			lines, letters = append(lines, fmt.Sprint("-", id)), letters+1
		} else if row != before[id] {
			lines = append(lines, row)
		}
	}
	return sorted(lines), letters
}

// wantedChanges returns what the sink without a key must get when its rows change.
func wantedChanges(before, after map[int64]string) (lines []string, letters int) {
	net := map[string]int{}
	for _, row := range before {
		net[row]--
	}
	for _, row := range after {
		net[row]++
	}
	for row, count := range net {
		if strings.Contains(row, `"s2"`) {
			letters += max(count, 0)
			continue
		}
		for range max(count, -count) {
			lines = append(lines, fmt.Sprintf(`%s,"change":%d}`, strings.TrimSuffix(row, "}"), count/max(count, -count)))
		}
	}
	return sorted(lines), letters
}

func TestSinksAndStatesFollowAnUpdatingStream(t *testing.T) {
	// The projections make a row both withdrawn and added, and then make rows equal.
	text := func(name string) string {
		return withSinks(", copy: {}", fmt.Sprintf(`{filter: '%q == "v" || id %% 3 > 0'}, {map: {id: id, %[1]s: v, s: s}}, {sink: keyed},
    {partition_persist: {state: copy, key: [id]}}, {project: [s]}, {sink: plain}`, name))
	}
	sizes := []int64{3, 60, 20 * tuple.ChunkRows}
	eachSeed(t, 3, func(t *testing.T, random *rand.Rand) {
		r, ids, name := newRig(t, text("v"), 1+random.IntN(3)), sizes[0], "v"
		sizes = append(sizes[1:], ids)
		stored := map[int64]event{}
		var keyed, plain map[int64]string
		for round := range 30 {
			var batch []event
			if r.edit = nil; round%10 == 9 {
				name = map[int]string{9: "w", 19: "w", 29: "v"}[round]
				r.recomputeAs(text(name), "copy")
			} else {
				batch = events(random, pickOne(random, 0, 1, 8, 300), 4, 1, 0)
			}
			if round == 0 {
				batch = events(random, int(ids), 4, 1, 0)
			}
			for i := range batch {
				batch[i].id, batch[i].v = random.Int64N(ids), batch[i].v%2
				if stored[batch[i].id] = batch[i]; batch[i].s == "s1" {
					delete(stored, batch[i].id)
				}
			}
			r.feed(batch...)
			newKeyed, newPlain := map[int64]string{}, map[int64]string{}
			for id, e := range stored {
				if name == "w" && id%3 == 0 {
					continue
				}
				newKeyed[id], newPlain[id] = object("id", id, name, orNil(e.v), "s", orNil(e.s)), object("s", orNil(e.s))
			}
			wantKeyed, keyedLetters := wantedByKey(keyed, newKeyed)
			wantPlain, plainLetters := wantedChanges(plain, newPlain)
			wantLines(t, "keyed sink", sorted(r.take("keyed")), wantKeyed)
			changes := r.take("plain")
			if added := slices.IndexFunc(changes, isAddition); added >= 0 && slices.ContainsFunc(changes[added:], isWithdrawal) {
				t.Fatalf("a withdrawal follows an addition: %q", changes)
			}
			wantLines(t, "plain sink", sorted(changes), wantPlain)
			if got := len(r.take("late")); got != keyedLetters+plainLetters {
				t.Fatalf("%d dead letters, want %d", got, keyedLetters+plainLetters)
			}
			r.upset(random, 30)
			wantLines(t, "state", r.rowsOf("copy"), slices.Sorted(maps.Values(newKeyed)))
			keyed, plain = newKeyed, newPlain
		}
	})
}

func isAddition(line string) bool   { return strings.HasSuffix(line, `"change":1}`) }
func isWithdrawal(line string) bool { return !isAddition(line) }

// recomputeAs edits the topology, empties a stale state, and has the next batch give every updating node all the current rows.
func (r *rig) recomputeAs(text, stale string) {
	delete(r.stored, stale)
	r.text = text
	r.restart()
	r.edit = func(b *pipeline.Batch) {
		b.Stale, b.Recomputed = map[*topology.Node]bool{}, map[*topology.Node]bool{}
		for _, n := range r.plan.Groups[0].Nodes {
			b.Recomputed[n] = n.Updating
		}
	}
}

func TestTwoCurrentRowsWithOneKeyStopTheRun(t *testing.T) {
	first, other := event{id: 1, v: 7, k: "a"}, event{id: 2, v: 7, k: "b"}
	for states, write := range map[string]string{"": "sink: keyed", ", copy: {}": "partition_persist: {state: copy, key: [id]}"} {
		text := withSinks(states, "{map: {id: v, k: k}}, {"+write+"}")
		for _, c := range []struct {
			before, last []event
			want         string
		}{
			{nil, []event{other, first}, `{"id":7}: {"id":7,"k":"a"} and {"id":7,"k":"b"}`},
			{[]event{other}, []event{first}, `{"id":7}: {"id":7,"k":"a"} and {"id":7,"k":"b"}`},
			{[]event{first}, []event{{id: 3, v: 7, k: "a"}}, `{"id":7,"k":"a"} and {"id":7,"k":"a"}`},
			{[]event{first}, []event{{id: 1, v: 7, k: "c"}, other}, `{"id":7,"k":"b"} and {"id":7,"k":"c"}`},
			{[]event{first}, []event{other, {id: 1, v: 8, k: "a"}}, ""}, // the key passes from one to the other
		} {
			r := newRig(t, text, 1)
			r.feed(c.before...)
			r.restart()
			err := r.batch(input{events: c.last}, input{})
			if got := fmt.Sprint(err); (err == nil) != (c.want == "") || !strings.Contains(got, c.want) || err != nil && !strings.Contains(got, "t.yaml:") {
				t.Errorf("%s after %v and %v: got %v, want %q", write, c.before, c.last, err, c.want)
			}
		}
	}
}
