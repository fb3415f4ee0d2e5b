package executor

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"tridentctl/executor/internal/store/vfs/simfs"
)

// Each of these gives the stream "out", whose field x goes into the state "result".
var streamsThatRead = map[string]string{
	"changes": `
  sums: {from: rows, operations: [group_by: [key], persistent_aggregate: {state: other, aggregate: {x: sum(n)}}]}
  out: {changes: other}`,
	"lookup": `
  sums: {from: rows, operations: [partition_persist: {state: other, key: [key]}]}
  out: {from: rows, operations: [state_query: {state: other, key: [n % 7], fields: {x: n}}]}`,
	"large values": `
  out:
    from: rows
    operations:
      - explode: {part: 'split("a,b,c,d,e,f,g,h,i,j,k,l", ",")'}
      - persistent_aggregate: {state: other, aggregate: {x: 'count_distinct(part + string(n % 400))'}}
      - each: {key: x}`,
	"dedupe":  `out: {from: rows, operations: [dedupe: {key: [key]}, each: {x: n}]}`,
	"ttl":     `out: {from: rows, operations: [dedupe: {key: [key], ttl: 24h}, each: {x: n}]}`,
	"sliding": `out: {from: rows, operations: [group_by: [key], window: {sliding: {size: 4m, every: 2m}, time: at, aggregate: {x: sum(n)}}]}`,
	"session": `out: {from: rows, operations: [group_by: [key], window: {session: 100s, time: at, aggregate: {x: sum(n)}}]}`,
	"count":   `out: {from: rows, operations: [group_by: [key], window: {tumbling: 3, aggregate: {x: sum(n)}}]}`,
	"early":   `out: {from: rows, operations: [group_by: [key], window: {tumbling: 4m, time: at, early: true, aggregate: {x: sum(n)}}]}`,
	"over":    `out: {from: rows, operations: [group_by: [key], over: {time: at, aggregate: {x: sum(n)}}]}`,
	"within":  `out: {from: rows, operations: [group_by: [key], over: {time: at, within: 3m, aggregate: {x: sum(n)}}]}`,
	"top":     `out: {from: rows, operations: [group_by: [key], top: {n: 2, sort_by: [n desc]}, each: {x: n}]}`,
	"one top": `out: {from: rows, operations: [top: {n: 300, sort_by: [key desc]}, each: {x: n}]}`,
	"interval join": `
  odd: {from: rows, operations: [filter: n % 2 == 1, map: {key: key, then: at, m: n}]}
  out: {join: {streams: [rows, odd], key: [key], type: outer, within: 3m}, operations: [each: {x: '(n ?? 1) * (m ?? 2)'}]}`,
	"join": `
  odd: {from: rows, operations: [filter: n % 2 == 1, map: {key: key, m: n}]}
  out: {join: {streams: [rows, odd], key: [key], type: left, within: forever}, operations: [each: {x: 'n * (m ?? 2)'}]}`,
	"changing table": `out: {from: table, operations: [map: {key: id, x: n}]}`,
}

const readingTopology = `
batch: {interval: 0s}
spouts:
  in: {type: sequence, count: 600, batch_size: 60}
  table: {type: file, path: table.jsonl, envelope: debezium, key: [id], fields: {id: int, n: int}, batch_size: 60}
states: {result: {}, other: {}}
streams:
  rows:
    from: in
    operations: [each: {key: n * n % 131, at: 'parse_time(n, "unix")'}, watermark: {field: at, delay: 90s}]
  total: {from: out, operations: [each: {g: key % 5}, group_by: [g], persistent_aggregate: {state: result, aggregate: {rows: count(), sum: sum(x)}}]}
  `

// readFailer fails the first read that comes by each path through the code, and at most one in a run.
type readFailer struct {
	mu     sync.Mutex
	tried  map[string]bool
	failed string // the path, in the current run
}

func (f *readFailer) hook(op simfs.Op) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if op.Kind != simfs.Read || f.failed != "" {
		return nil
	}
	path := callersOfStore()
	if f.tried[path] {
		return nil
	}
	f.tried[path], f.failed = true, path
	return syscall.EIO
}

// callersOfStore lists the lines of the tables and operators that are on the stack.
func callersOfStore() (path string) {
	var counters [64]uintptr
	frames := runtime.CallersFrames(counters[:runtime.Callers(1, counters[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if strings.Contains(frame.Function, "/state") || strings.Contains(frame.Function, "/operator") || strings.Contains(frame.Function, "/catalog") {
			path += fmt.Sprintf("\n%s:%d", frame.Function, frame.Line)
		}
	}
	return path
}

func TestNoFailedReadIsTakenForAnAbsentKey(t *testing.T) {
	t.Parallel()
	var changes []byte
	for n := range 600 {
		changes = fmt.Appendf(changes, `{"op":"u","after":{"id":%d,"n":%d}}`+"\n", n*n%131, n)
	}
	for name, streams := range streamsThatRead {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, yaml := newRig(t), readingTopology+strings.TrimSpace(streams)
			r.must(os.WriteFile(r.dir+"/table.jsonl", changes, 0o600))
			r.options.fs = simfs.New()
			want, err := r.resultOf(yaml)
			r.must(err)

			failer := &readFailer{tried: map[string]bool{"": true}} // The store's tests fail its own reads.
			r.options.fs, r.options.Memory = simfs.New().With(failer.hook), 4<<10
			got, err := r.resultOf(yaml)
			for ; failer.failed != ""; got, err = r.resultOf(yaml) {
				if !strings.Contains(fmt.Sprint(err), syscall.EIO.Error()) || strings.Contains(err.Error(), "panic") {
					t.Fatalf("got %v after a failure at:%s", err, failer.failed)
				}
				failer.failed = ""
			}
			if r.must(err); got != want || len(failer.tried) < 3 {
				t.Errorf("after %d failures the result is %s, want %s", len(failer.tried)-1, got, want)
			}
		})
	}
}

func (r *rig) resultOf(yaml string) (result string, err error) {
	e, err := Open(r.t.Context(), r.plan(yaml), r.options)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	if err := e.Run(r.t.Context()); err != nil {
		return "", err
	}
	_, rows, err := e.Rows("result")
	for i := 0; err == nil && i < rows.Len; i++ {
		result += string(rows.FormatArray(nil, i))
	}
	return result, err
}
