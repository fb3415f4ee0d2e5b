//go:build integration

package cmd

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

// pageTest is one test of the status page. They share a browser.
type pageTest struct {
	*testing.T
	chromium context.Context
}

func TestStatusPage(t *testing.T) {
	chromium := startChromium(t)
	for name, test := range map[string]func(pageTest){
		"token and markup": pageTest.tokenAndMarkup, "find and sort": pageTest.findAndSort, "live rows": pageTest.liveRows,
		"large state": pageTest.largeState, "retrying": pageTest.retrying, "replica": pageTest.replica, "restart": pageTest.restart,
		"bad rows": pageTest.badRows, "side sinks": pageTest.sideSinks, "stuck with both lags": pageTest.stuckWithBothLags,
		"calls and stops": pageTest.callsAndStops, "no files": pageTest.noFiles, "long names": pageTest.longNames, "picture": pageTest.picture,
		"table": pageTest.table,
	} {
		t.Run(name, func(t *testing.T) { test(pageTest{t, chromium}) })
	}
}

func (t pageTest) start(topology string, flags ...string) *liveRun {
	run := startLive(t.T, topology, flags...)
	go func() { _, _ = io.Copy(io.Discard, run.stderr) }()
	return run
}

func (t pageTest) open(topology string, flags ...string) (*liveRun, tab) {
	run := t.start(topology, flags...)
	return run, openPage(t.chromium, t.T, run)
}

func (t pageTest) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ingest returns once the rows are committed.
func (t pageTest) ingest(run *liveRun, rows ...string) {
	t.Helper()
	response, err := http.Post(run.url+"/ingest/in", "", strings.NewReader(strings.Join(rows, "\n")+"\n"))
	t.must(err)
	if t.must(response.Body.Close()); response.StatusCode != http.StatusNoContent {
		t.Fatal(response.Status)
	}
}

func (t pageTest) tokenAndMarkup() {
	_, page := t.open(`
name: <i>shop
on_error: skip
spouts: {orders: {type: sequence, rate: 2000}}
states: {<u>totals: {}}
streams:
  <b>items: {from: orders, operations: [each: {item: '"<img src=x>" + string(n % 25 + 10)'}]}
  odd: {from: <b>items, operations: [filter: n % 2 == 1, filter: 1 / (n - 1) > 0]}
  even: {from: <b>items, operations: [filter: n % 2 == 0]}
  add:
    merge: [odd, even]
    operations:
      - group_by: [item]
      - persistent_aggregate: {state: <u>totals, aggregate: {orders: count(), id: max(9007199254740993)}}
  ask:
    drpc: look?up
    operations: [map: {item: args}, state_query: <u>totals, project: [item, id]]
`, "--token", "secret")
	page.await("#login:not([hidden])", "--token")
	page.enter("#token", "guess")
	page.await("#refusal", "not the token")
	page.await("#name", "^tridentctl$")
	page.shoot("token")
	page.enter("#token", "secret")
	page.await("#name", "^<i>shop$")
	page.await("#health", "running")

	page.await("#groups", `(?s)txid [1-9].*<b>items.*[1-9][.\d]*K?/s · by item.*drpc`)
	page.await("#throughput-now", "^[1-9].* rows/s$")
	page.await("#totals", "Bad rows1Late")
	page.await("#bad-rows", "division by zero.*<img src=x>11")

	page.await("#range", "^1–10 of 25$")
	page.await("#rows", `^itemordersid<img src=x>10\d+9007199254740993`)
	page.click("#next")
	page.await("#range", "^11–20 of 25$")
	page.click("#next")
	page.await("#rows", "^itemordersid<img src=x>30")
	page.enter("#key input", "<img src=x>13")
	page.await("#rows", `^itemordersid<img src=x>13\d+9007199254740993$`)

	page.enter("#args", "<img src=x>12")
	page.await("#reply", `^\[\["<img src=x>12",9007199254740993\]\]$`)
	page.expect(`document.querySelectorAll("img, i, b, u").length`, "0")
	page.shoot("running")
}

func numbered(keys int) string {
	return fmt.Sprintf(`
spouts: {numbers: {type: sequence, count: %d}}
states: {doubles: {}}
streams:
  add: {from: numbers, operations: [group_by: [n], persistent_aggregate: {state: doubles, aggregate: {twice: sum(2 * n)}}]}
`, keys)
}

func (t pageTest) findAndSort() {
	_, page := t.open(numbered(50_000))
	page.await("#range", "^1–10 of 50,000$")
	page.click(`#rows button[value="twice"]`)
	page.await("#rows", "^ntwice ▼4999999998")
	page.click("#next")
	page.await("#rows", "^ntwice ▼4998999978")
	page.click(`#rows button[value="twice"]`)
	page.await("#rows", "^ntwice ▲001224")
	page.enter("#key input", "31416")
	page.await("#rows", "^ntwice3141662832$")
	page.enter("#key input", "50000")
	page.await("#range", "^no row has this key$")
	page.enter("#key input", "pi")
	page.await("#freshness", `field "n": "pi" cannot be read`)
	page.enter("#key input", "")
	page.await("#range", "^1–10 of 50,000$")
}

const sales = `
spouts: {in: {type: http, format: jsonl, fields: {shop: string, item: string, sold: int}}}
states: {sales: {}}
streams:
  add: {from: in, operations: [group_by: [shop, item], persistent_aggregate: {state: sales, aggregate: {sold: sum(sold)}}]}
`

func (t pageTest) liveRows() {
	run, page := t.open(sales)
	page.await("#range", "^no rows$")
	t.ingest(run, `{"shop":"..","item":"a/b","sold":1}`, `{"shop":"north","sold":5}`)
	page.await("#rows", `^shopitemsold\.\.a/b1northnil5$`)
	page.await("#freshness", `^As of \d+:\d\d:\d\d`)
	page.enter("#key input", "north")
	page.await("#rows", `^shopitemsoldnorthnil5$`)
	page.enter("#key input", "..")
	page.enter("#key input + input", "a/b")
	page.await("#rows", `^shopitemsold\.\.a/b1$`)
	t.ingest(run, `{"shop":"..","item":"a/b","sold":2}`)
	page.await("#rows", `^shopitemsold\.\.a/b3$`)
}

func (t pageTest) largeState() {
	run := t.start(numbered(150_000))
	run.awaitAnswer(t.T, "/status", `"keys":150000`)
	page, passes := openPage(t.chromium, t.T, run), requestsFor("/status/state")
	page.await("#freshness", "It has 150,000 keys")
	page.enter("#key input", "149999")
	page.await("#rows", "^ntwice149999299998$")
	page.enter("#key input", "")
	page.awaitPolls()
	page.expect(passes, "0")
	page.click("#show")
	page.await("#range", "^1–10 of 150,000$")
	page.await("#freshness", "^As of .*, and not refreshed")
	page.awaitPolls()
	page.expect(passes, "1")
}

func (t pageTest) table() {
	path := filepath.Join(t.TempDir(), "prices.csv")
	t.must(os.WriteFile(path, []byte("price,sku\n1.50,a\n"+strings.Repeat("2.00,b\n", 12)), 0o644))
	_, page := t.open(`
states: {prices: {type: table, path: "` + path + `", key: [sku], fields: {price: {type: decimal, scale: 2}, sku: string}}}
streams: {ask: {drpc: price, operations: [map: {sku: args}, state_query: prices]}}
`)
	page.await("#freshness", "takes a pass")
	page.click("#show")
	page.await("#rows", `^skupricea1\.50b2\.00`)
	page.enter("#key input", "b")
	page.await("#range", "^1–10 of 12$")
	page.click("#next")
	page.await("#rows", `^skupriceb2\.00b2\.00$`)
}

func (t pageTest) retrying() {
	var status atomic.Int64
	status.Store(http.StatusServiceUnavailable)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) }))
	t.Cleanup(receiver.Close)
	_, page := t.open(`
on_error: skip
spouts: {numbers: {type: sequence, count: 1}}
sinks: {hook: {type: http, url: "` + receiver.URL + `"}}
streams: {send: {from: numbers, operations: [sink: hook]}}
`)
	page.await("#health", "retrying")
	page.await("#problem", `sink "hook" has been failing for .* answered 503 Service Unavailable`)
	page.shoot("retrying")
	status.Store(http.StatusUnprocessableEntity)
	page.await("#health", "input has ended")
	page.await("#problem", "^$")
	page.await("#bad-rows", `sink "hook": POST: .* answered 422 .*\{"n":0\}`)
}

func (t pageTest) replica() {
	dir := t.TempDir()
	mount := func(target string) { // in one step, so that the run cannot make the folder again
		t.must(os.Symlink(target, filepath.Join(dir, "next")))
		t.must(os.Rename(filepath.Join(dir, "next"), filepath.Join(dir, "mount")))
	}
	disk := t.TempDir()
	mount(disk)
	_, page := t.open(strings.Replace(numbered(1000), "count: 1000", "rate: 5", 1), "--replica", filepath.Join(dir, "mount", "replica"))
	page.await("header", "(?s)running.*with a replica")
	mount(os.DevNull)
	page.await("#health", "replica out of reach")
	page.await("#problem", "out of reach for .* has been failing for .*not a directory")
	page.shoot("replica")
	mount(disk)
	page.await("#health", "running")
}

func (t pageTest) restart() {
	const first = `
name: first
spouts: {numbers: {type: sequence, count: 30}}
states: {alpha: {}, beta: {}}
streams:
  a: {from: numbers, operations: [persistent_aggregate: {state: alpha, aggregate: {all: count()}}]}
  b: {from: numbers, operations: [group_by: [n], persistent_aggregate: {state: beta, aggregate: {value: sum(n * 100)}}]}
  one: {drpc: one, operations: [map: {said: args}]}
  two: {drpc: two, operations: [map: {said: args}]}
`
	run, page := t.open(first)
	restart := func(topology string) {
		t.must(run.Process.Kill())
		_, _ = run.Process.Wait() // which frees the port
		run = t.start(topology, "--listen", strings.TrimPrefix(run.url, "http://"))
	}
	page.await("#rows", "^all30$")
	page.click(`#state [value="beta"]`)
	page.click(`#rows button[value="value"]`)
	page.await("#rows", "^nvalue ▼292900")
	page.click(`#function [value="two"]`)
	page.enter("#args", "hello")
	page.await("#reply", "hello")

	restart(strings.Replace(first, "count: 30", "count: 20", 1))
	page.await("#rows", "^nvalue ▼191900")
	page.await("#reply", "^$")
	page.expect(`[...document.querySelectorAll(":checked, #args")].map((input) => input.value)`, "beta,two,hello")
	page.awaitPolls()
	// The chart's line goes from left to right, and never below its axis.
	page.expect(`[...document.querySelector("#throughput polyline").points].every((p, i, all) => p.y <= 88 && (!i || p.x >= all[i - 1].x))`, "true")

	restart("name: second" + numbered(3))
	page.await("#name", "^second$")
	page.await("#rows", "^ntwice001224$")
	page.expect(`document.querySelector("#state").textContent`, "doubles")
	page.expect(`/beta|drpc/.test(document.querySelector("#groups").textContent)`, "false")
}

func (t pageTest) badRows() {
	run, page := t.open("on_error: skip" + sales)
	page.await("#no-errors", "None")
	t.ingest(run, `{"sold":"one"}`, `{"sold":1}`, `{"sold":"two"}`)
	t.ingest(run, `{"sold":"three"}`)
	page.await("#bad-rows-heading", "^3 bad rows skipped$")
	page.await("#bad-rows", `spout "in", .*1: field "sold".*three.*spout "in", .*3: field "sold".*two.*spout "in", .*1: field "sold".*one`)
	page.await("#no-errors", "^$")
	t.ingest(run, strings.Repeat("{\n", 99)+"}")
	page.await("#bad-rows-heading", "^103 bad rows skipped; 20 are shown$")
}

const withSideSinks = `
on_error: rejects
spouts: {in: {type: http, format: jsonl, fields: {at: time}, watermark: {field: at, delay: 0s}}}
sinks: {rejects: {type: file, path: rejects.jsonl}, tardy: {type: file, path: tardy.jsonl}, minutes: {type: file, path: minutes.jsonl}}
streams:
  count: {from: in, operations: [window: {tumbling: 1m, time: at, late: tardy, aggregate: {n: count()}}, sink: minutes]}
`

func (t pageTest) sideSinks() {
	run, page := t.open(withSideSinks)
	t.ingest(run, `{"at":"2020-01-01T10:00:00Z"}`, `{"at":"2020-01-01T10:05:00Z"}`)
	t.ingest(run, `{"at":"2020-01-01T10:00:01Z"}`, `{"at":"2020-01-01T10:00:02Z"}`, `{"at":"soon"}`)
	page.await("#groups", `2 so farlate tuplessink tardy.*1 so fardead letterssink rejects`)
	page.await("#bad-rows-heading", "^1 bad row sent to sink rejects$")
	page.await("#bad-rows", `spout "in", .*3: field "at".*soon`)
	page.shoot("side-sinks")
}

func (t pageTest) stuckWithBothLags() {
	path := filepath.Join(t.TempDir(), "lines.txt")
	t.must(os.WriteFile(path, []byte(strings.Repeat(strings.Repeat("x", 99)+"\n", 24_000)), 0o644))
	_, page := t.open(`
spouts:
  numbers: {type: sequence, count: 200000, batch_size: 20000}
  lines: {type: file, path: "`+path+`", format: lines, batch_size: 1000}
streams:
  a: {from: numbers, operations: [filter: n >= 0, sink: stdout]}
  b: {from: lines, operations: [sink: stdout]}
`, "--stuck-after", "100ms")
	page.await("#health", "stuck")
	page.await("#problem", `bg0 has got no batch through.*sink "stdout" has yet to take 8 batches`)
	page.await("#ends", `120,000 records.*2 MB.*stdout sink[.\d]+ [kM]B`)
	page.await("#lag-card:not([hidden]) h2", "^Lag 120K records$")
	page.await("#lag-bytes-card:not([hidden]) h2", "^Lag 2 MB$")
	page.await("#slowest", `^Slowest: sink \(stdout\)`)
	page.await(".slowest", `^sinkstdout\d+% of the time$`)
	page.shoot("stuck")
}

func (t pageTest) callsAndStops() {
	run, page := t.open(`
on_error: skip
streams:
  half: {drpc: half, operations: [map: {n: int(args)}, filter: n % 2 == 0, map: {half: n / 2}]}
`)
	page.await("#health", "running")
	page.enter("#args", "é")
	page.await("#outcome", `on_error skipped 1 tuple: stream "half", map \(t.yaml:4\): .*é`)
	page.enter("#args", "3")
	page.await("#outcome", "with no tuples")
	page.enter("#args", "8")
	page.await("#reply", `^\[\[4`)

	t.must(run.Process.Signal(syscall.SIGSTOP))
	page.await("#problem", `no answer: .*The figures are from \d+:\d\d:\d\d.*, \d+ s ago`)
	page.enter("#args", "10")
	page.await("#outcome", `^Waiting for the reply… [1-9]\d* s$`)
	page.await("#reply", "^$")
	page.shoot("no-answer")
	t.must(run.Process.Signal(syscall.SIGCONT))
	page.await("#reply", `^\[\[5`)
	page.await("#health", "running")

	t.must(run.Process.Signal(os.Interrupt))
	page.await("#health", "no answer")
	page.await("#problem", `The figures are from .*, ([2-9]|\d\d) s ago`)
}

func (t pageTest) noFiles() {
	run, page := t.open(`
spouts: {logs: {type: file, path: "*.log", format: lines, follow: true}}
streams: {print: {from: logs, operations: [sink: stdout]}}
`)
	page.await("#health", "waiting for files")
	page.await("#problem", `spout "logs": no file matches .*\*\.log`)
	t.must(os.WriteFile(filepath.Join(run.Dir, "a.log"), nil, 0o644))
	page.await("#health", "running")
}

// illegible lists the elements that are cut short, that leave the window, or that lie on a neighbour.
const illegible = `[...document.querySelectorAll("header *, .step, .rates, .choices label, .controls > *, #ends, #totals dd, h2")].filter((e) => {
	const box = e.getBoundingClientRect();
	const overlaps = (other) => other.left < box.right - 1 && box.left < other.right - 1 && other.top < box.bottom - 1 && box.top < other.bottom - 1;
	const neighbours = [...e.parentElement.children].filter((other) => other !== e && other.tagName !== "svg");
	return e.scrollWidth > e.clientWidth + 1 || box.right > innerWidth || neighbours.some((other) => overlaps(other.getBoundingClientRect()));
}).map((e) => e.outerHTML)`

func (t pageTest) longNames() {
	const long = "orders_of_customers_in_the_european_economic_area_by_payment_"
	_, page := t.open(strings.ReplaceAll(`
name: LONGmethod_and_day
spouts: {LONGevents: {type: sequence, count: 50000}}
states: {LONGmethod: {}, LONGday: {}}
streams:
  LONGa: {from: LONGevents, operations: [group_by: [n], persistent_aggregate: {state: LONGmethod, aggregate: {orders: count()}}]}
  LONGb: {from: LONGevents, operations: [each: {LONGkey: n % 7}, group_by: [LONGkey], persistent_aggregate: {state: LONGday, aggregate: {orders: count()}}]}
  ask: {drpc: LONGlookup, operations: [map: {said: args}]}
`, "LONG", long))
	page.await("#range", "of 50,000$")
	page.await("#groups", "state "+long+"method.*by "+long+"key.*state "+long+"day")
	for _, width := range []int64{1280, 390} {
		page.resize(width)
		page.expect(illegible, "")
		page.expect("document.documentElement.scrollWidth <= innerWidth", "true")
		page.expect(`document.querySelector("#health").offsetTop < 30 && document.querySelector("#health").offsetLeft < 30`, "true")
		page.shoot(fmt.Sprint("long-names-", width))
	}
}

// picture gives docs/status.png.
func (t pageTest) picture() {
	_, page := t.open(`
name: orders
on_error: rejects
spouts: {orders: {type: sequence, rate: 50000}}
states: {sales: {}}
sinks: {rejects: {type: file, path: rejects.jsonl}}
streams:
  add_up:
    from: orders
    operations:
      - each: {item: '["anchor", "lamp", "rope"][n % 3]', cents: 100 + n * 37 % 900}
      - filter: cents >= 250 && cents / (n - 7) != 0
      - group_by: [item]
      - persistent_aggregate: {state: sales, aggregate: {sold: count(), cents: sum(cents)}}
  ask: {drpc: sales_of, operations: [map: {item: args}, state_query: sales]}
`)
	page.await("#range", "of 3$")
	page.await("#slowest", "^Slowest: .*It was busy for")
	if *screenshots != "" {
		page.await("#throughput", "1[2-9] s before")
		page.click(`#rows button[value="cents"]`)
		page.enter("#args", "rope")
		page.await("#reply", "rope")
		page.shoot("status")
		page.resize(390)
		page.awaitPolls()
		page.shoot("status-390")
	}
}
