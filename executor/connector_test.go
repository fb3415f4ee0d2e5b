package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// directory is a remote state in which key n has n rows, up to 2. Key 13 is bad.
type directory struct {
	cache time.Duration
	check func(keys []int64) error

	mu        sync.Mutex
	questions [][]int64
}

var directorySchema = tuple.Schema{{Name: "label", Type: tuple.String}, {Name: "id", Type: tuple.Int}}

func (*directory) Schema() tuple.Schema                      { return directorySchema }
func (*directory) Key() []int                                { return []int{1} }
func (d *directory) Cache() time.Duration                    { return d.cache }
func (d *directory) NewReader() (plugins.StateReader, error) { return d, nil }
func (*directory) Close() error                              { return nil }

func (d *directory) Lookup(_ context.Context, keys *tuple.Chunk) (plugins.Answer, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	ids := slices.Clone(keys.Columns[0].Ints)
	d.questions = append(d.questions, ids)
	answer := plugins.Answer{Values: tuple.NewChunk(directorySchema[:1]), Bad: map[uint32]error{}}
	for key, id := range slices.Backward(ids) {
		if id == 13 {
			answer.Bad[uint32(key)] = errors.New("unlucky")
			continue
		}
		for row := range min(id, 2) {
			answer.Values.Len++
			answer.Values.Columns[0].AppendText(fmt.Appendf(nil, "%d.%d", id, row))
			answer.Keys = append(answer.Keys, uint32(key))
		}
	}
	if d.check != nil {
		return answer, d.check(ids)
	}
	return answer, nil
}

func (r *rig) directory(d *directory) {
	r.plugins = append(r.plugins, plugins.StateType{
		Declaration: plugins.Declaration{Name: "directory"}, Configure: func(config.Value) plugins.State { return d },
	})
}

func lookingUp(spout, operations string) string {
	return `
batch: {pending: 1}
spouts: {in: ` + spout + `}
states: {far: {type: directory}, counts: {}}
sinks: {out: {type: tray}}
streams:
  look: {from: in, operations: [` + operations + `, sink: out]}
`
}

func TestARemoteStateIsAskedOnceForABatchsKeys(t *testing.T) {
	r, far := newRig(t), new(directory)
	out := r.tray("tray")
	r.directory(far)
	r.run("on_error: skip" + lookingUp("{type: fixed, fields: {n: int}, rows: [[2], [0], [null], [13], [1], [2]]}",
		"state_query: {state: far, key: [n], fields: {found: id, label: label}}"))
	r.wantRows(out.rows(), []string{`[2,2,"2.0"]`, `[2,2,"2.1"]`, `[0,null,null]`, `[null,null,null]`, `[1,1,"1.0"]`, `[2,2,"2.0"]`, `[2,2,"2.1"]`})
	if got := fmt.Sprint(far.questions); got != "[[2 0 13 1]]" {
		t.Errorf("it was asked for %s", got)
	}
}

func TestACacheKeepsRowsAndAbsencesButNotBadOnes(t *testing.T) {
	for cache, want := range map[time.Duration]string{time.Nanosecond: "[[0 2 13] [0 2 13 1]]", time.Hour: "[[0 2 13] [13 1]]"} {
		r, far := newRig(t), &directory{cache: cache}
		out := r.tray("tray")
		r.directory(far)
		r.run("on_error: skip" + lookingUp("{type: fixed, batch_size: 4, fields: {id: int}, rows: [[0], [2], [13], [0], [0], [2], [13], [1]]}", "state_query: far"))
		r.wantRows(out.rows(), []string{`[0,null]`, `[2,"2.0"]`, `[2,"2.1"]`, `[0,null]`, `[0,null]`, `[2,"2.0"]`, `[2,"2.1"]`, `[1,"1.0"]`})
		if got := fmt.Sprint(far.questions); got != want {
			t.Errorf("with a cache of %v it was asked for %s", cache, got)
		}
	}
}

func TestALargeBatchIsLookedUpAcrossLanes(t *testing.T) {
	r, far := newRig(t), new(directory)
	out := r.tray("tray")
	r.directory(far)
	r.run(lookingUp("{type: sequence, count: 90000, batch_size: 90000}",
		`state_query: {state: far, key: [n % 3]}, filter: "label == nil || label startsWith string(n % 3)", aggregate: {all: count(), found: count(label)}`))
	if r.wantRows(out.rows(), []string{"[120000,90000]"}); len(far.questions) != 1 {
		t.Errorf("it was asked for %v", far.questions)
	}
}

func TestAnOutageAfterAStateChangedCountsNothingTwice(t *testing.T) {
	r := newRig(t)
	out := r.tray("tray")
	r.directory(&directory{check: failing(1, 3)})
	e := r.run(lookingUp("{type: sequence, count: 4, batch_size: 1}",
		"each: {id: n % 2}, group_by: [id], persistent_aggregate: {state: counts, aggregate: {count: count()}}, state_query: far"))
	r.wantRows(out.rows(), []string{`[0,1,null]`, `[1,1,"1.0"]`, `[0,2,null]`, `[1,2,"1.0"]`})
	r.wantState(e.View, "counts", "[0,2][1,2]")
}

// keyedTray is a tray that takes deletions, marked with a minus, and refuses 4 and 5.
type keyedTray struct{ *tray }

func (keyedTray) Bind(tuple.Schema) (plugins.Encoder, error)          { return marking(""), nil }
func (keyedTray) BindDeletions(tuple.Schema) (plugins.Encoder, error) { return marking("-"), nil }

func marking(mark string) plugins.Encoder {
	return func(dst []byte, tuples *tuple.Chunk, reject func(int, error) error) ([]byte, error) {
		for row, n := range tuples.Columns[0].Ints {
			if n != 4 && n != 5 {
				dst = fmt.Appendf(dst, "%s%d\n", mark, n)
			} else if err := reject(row, errors.New("refused")); err != nil {
				return dst, err
			}
		}
		return dst, nil
	}
}

func (r *rig) sinkWithKey(name string, sink plugins.Sink) {
	r.plugins = append(r.plugins, plugins.SinkType{
		Declaration: plugins.Declaration{Name: name, Options: []config.Field{{Name: "key", Shape: config.ListOf(config.String)}}},
		Configure:   func(config.Value) plugins.Sink { return sink },
	})
}

func TestDeletionsKeepTheirPlaceAmongRows(t *testing.T) {
	r, out := newRig(t), keyedTray{new(tray)}
	after := r.tray("tray")
	r.sinkWithKey("keyed", out)
	r.run(`
on_error: skip
spouts: {in: {type: sequence, count: 10}}
sinks:
  out: {type: keyed, key: n, delete: "n == 2 ? nil : n % 4 < 2 && 1 / (n - 8) != 0"}
  after: {type: tray}
streams: {copy: {from: in, operations: [sink: out, sink: after]}}
`)
	r.wantRows(out.rows(), []string{"-0", "-1", "2", "3", "6", "7", "-9"})
	r.wantRows(after.rows(), rowsOf(0, 1, 2, 3, 6, 7, 9))
}

func TestWhatAConnectorCannotDoIsRefusedByValidate(t *testing.T) {
	r := newRig(t)
	r.directory(new(directory))
	r.sinkWithKey("plain", new(tray))
	r.sinkWithKey("keyed", keyedTray{})
	for yaml, want := range map[string]string{
		"states: {s: {type: directory}}\nstreams: {a: {from: in, operations: [state_query: {state: s, scan: true}]}}": "cannot be scanned",
		"sinks: {s: {type: plain, key: n, delete: n > 0}}\nstreams: {a: {from: in, operations: [sink: s]}}":           "cannot delete",
		"on_error: s\nsinks: {s: {type: file, path: a.csv, key: error}}\nstreams: {a: {from: in}}":                    "cannot keep dead letters",
		"on_error: s\nsinks: {s: {type: keyed, key: error, delete: record == nil}}\nstreams: {a: {from: in}}":         "cannot keep dead letters",
	} {
		plan, got := topology.Load("t.yaml", []byte("spouts: {in: {type: sequence}}\n"+yaml), topology.Options{Registry: plugins.NewRegistry(r.plugins...)})
		if plan != nil || !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("%s\n got %v\nwant %q", yaml, got, want)
		}
	}
}
