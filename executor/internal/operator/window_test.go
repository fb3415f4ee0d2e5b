package operator

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"tridentctl/executor/internal/pipeline"
)

func TestProcessingTimeWindows(t *testing.T) {
	bounds := `map: {from: 'format_time(window_start, "%S")', to: 'format_time(window_end, "%S")', n: n}`
	line := func(from, to, n int) string { return fmt.Sprintf(`{"from":"%02d","to":"%02d","n":%d}`, from, to, n) }
	start := func(kind string) *windowRig {
		r := newWindowRig(t, rigTopology("delay: 0s", "window: {"+kind+", time: processing, aggregate: {n: count(), v: last(v)}}", bounds), 2)
		r.now += 3 * sec
		r.feed(caughtUp(""), eventAt("", 999), eventAt("", 1))
		r.now += 4 * sec
		r.restart()
		return r
	}
	r := start("tumbling: 10s")
	r.wantDue(3)
	r.wantLines(r.feed(caughtUp(""), eventAt("", 0)), line(0, 10, 2))
	r.wantLines(r.feed(pipeline.Source{Ended: true}), line(10, 20, 1))
	// Another run within the same window, on a clock that was set back, loses nothing.
	r.restart()
	r.now -= 5 * sec
	r.wantLines(r.feed(pipeline.Source{Ended: true}, eventAt("", 0)), line(10, 20, 1))
	r.wantWarning()

	r = start("sliding: {size: 10s, every: 5s}")
	r.wantLines(r.feed(caughtUp(""), eventAt("", 0)), line(55, 5, 2))
	r.wantDue(3)
	r.wantLines(r.feed(caughtUp("")), line(0, 10, 3))
	r.wantDue(5)
	r.wantLines(r.feed(caughtUp("")), line(5, 15, 1))

	r = start("session: 5s")
	r.wantLines(r.feed(caughtUp(""), eventAt("", 0)))
	r.wantDue(5)
	r.wantLines(r.feed(caughtUp("")), line(3, 12, 3))
	if r.due() != 0 {
		t.Error("with no open window, a batch is still due")
	}
}

func TestClockClosesAWindowAfterAProcessingTimeWindow(t *testing.T) {
	r := newWindowRig(t, rigTopology("delay: 0s", "window: {tumbling: 10s, time: processing, aggregate: {n: count()}}",
		"window: {tumbling: 1m, time: window_start, aggregate: {n: sum(n)}}", "project: [n]"), 1)
	r.feed(caughtUp(""), eventAt("", 0))
	r.wantDue(10)
	r.wantLines(r.feed(caughtUp("")))
	r.restart()
	if r.due() == 0 || r.due() > r.now {
		t.Fatal("after a restart nothing sets the timer again")
	}
	r.feed(caughtUp(""))
	r.wantDue(50)
	r.wantLines(r.feed(caughtUp("")), `{"n":1}`)
}

func TestWindowsInAZone(t *testing.T) {
	for _, c := range []struct{ zone, window, at, want string }{
		{"Europe/Paris", "tumbling: 1d", "2026-03-29T12:00:00Z", "03-28T23:00 03-29T22:00"},
		{"Europe/Paris", "tumbling: 1d", "2026-10-25T22:59:59Z", "10-24T22:00 10-25T23:00"},
		{"Europe/Paris", "tumbling: 1h", "2026-10-25T01:30:00Z", "10-25T01:00 10-25T02:00"},
		{"Europe/Paris", "tumbling: 6h", "2026-03-29T01:30:00Z", "03-28T23:00 03-29T04:00"},
		{"Europe/Paris", "sliding: {size: 2d, every: 1d}", "2026-03-29T12:00:00Z", "03-27T23:00 03-29T22:00 03-28T23:00 03-30T22:00"},
		{"Europe/Paris", "sliding: {size: 1h, every: 30m}", "2026-03-29T01:00:00Z", "03-29T00:30 03-29T01:30 03-29T01:00 03-29T02:00"},
		{"Asia/Kathmandu", "tumbling: 1h", "2026-01-01T12:00:00Z", "01-01T11:15 01-01T12:15"},
		{"America/Sao_Paulo", "tumbling: 1d", "2018-11-04T12:00:00Z", "11-04T03:00 11-05T02:00"}, // no midnight
		{"America/Havana", "tumbling: 1d", "2025-11-02T05:30:00Z", "11-02T04:00 11-03T05:00"},    // two midnights
		{"Pacific/Apia", "tumbling: 1d", "2011-12-30T09:00:00Z", "12-29T10:00 12-30T10:00"},      // no next day
	} {
		r := newWindowRig(t, rigTopology("delay: 0s", "window: {"+c.window+", zone: "+c.zone+", time: at, aggregate: {n: count()}}",
			`map: {bound: '[format_time(window_start, "%m-%dT%H:%M"), format_time(window_end, "%m-%dT%H:%M")]'}`, "explode: {bound: bound}"), 1)
		at, _ := time.Parse(time.RFC3339, c.at)
		r.feed(caughtUp("", "unread"), timedEvent{at: at.UnixNano()})
		r.restart()
		got := strings.NewReplacer(`{"bound":"`, "", `"}`, "").Replace(strings.Join(r.feed(pipeline.Source{Ended: true})["stdout"], " "))
		if got != c.want {
			t.Errorf("%s, %s, %s: got %s, want %s", c.zone, c.window, c.at, got, c.want)
		}
	}
}

func TestOverflowingWindowIsABadRecord(t *testing.T) {
	source := rigTopology("delay: 0s", "group_by: [k]", "window: {tumbling: 2, aggregate: {total: sum(v)}}")
	events := []timedEvent{{key: "big", value: math.MaxInt64}, {key: "big", value: 1}, {key: "small", value: 1}, {key: "small", value: 2}}
	const want = `"total" overflows a 64-bit int in the window {"k":"big"}`
	if _, err := newWindowRig(t, source, 1).tryEvents(caughtUp(""), events...); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
	r := newWindowRig(t, source+"on_error: skip", 1)
	r.wantLines(r.feed(caughtUp(""), events...), `{"k":"small","total":3}`)
}

func TestWindowThatNothingReadsStillCloses(t *testing.T) {
	source := rigTopology("delay: 0s", "window: {sliding: {size: 10s, every: 2s}, time: at, late: late, aggregate: {n: count()}}")
	r := newWindowRig(t, strings.Replace(source, "      - sink: stdout\n", "", 1), 1)
	r.feed(caughtUp(""), eventAt("", 1), eventAt("", 50))
	if late := r.feed(caughtUp(""), eventAt("", 2))["late"]; len(late) != 1 {
		t.Errorf("late: %v", late)
	}
}

var storedWindowKinds = []naiveWindows{
	{size: 10 * sec, every: 10 * sec}, {size: 5 * sec, every: 2 * sec, ordered: true},
	{size: 3 * sec, ordered: true}, {size: 3, every: 2, counts: true},
}

func storedWindowRig(t testing.TB, kind int) *windowRig {
	r := newWindowRig(t, rigTopology("delay: 1s", "group_by: [k]", storedWindowKinds[kind].operation("time: at,")), 1)
	r.feed(caughtUp("p"), timedEvent{"p", "a", sec, 1}, timedEvent{"p", "b", 5 * sec, 2}, timedEvent{"p", "b", 6 * sec, -1})
	r.compact()
	return r
}

// State folders hold these, so they must never change.
func TestStoredWindowsKeepTheirForm(t *testing.T) {
	var got strings.Builder
	for kind := range storedWindowKinds {
		r := storedWindowRig(t, kind)
		for _, h := range r.program.Descriptors()[min(kind, 1):] {
			fmt.Fprintf(&got, "%s\n%s\n%x\n", h.Name, h.Signature, r.log[h])
		}
	}
	if got.String() != storedWindows {
		t.Errorf("got\n%s", &got)
	}
}

func FuzzLoadWindows(f *testing.F) {
	var programs []*pipeline.Program
	for kind := range storedWindowKinds {
		r := storedWindowRig(f, kind)
		programs = append(programs, r.program)
		for i, h := range r.program.Descriptors() {
			f.Add(uint8(2*kind+i), r.log[h][len(r.log[h])-1])
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, stored []byte) {
		descriptor := programs[int(which/2)%len(programs)].Descriptors()[which%2]
		held, again := descriptor.New(), descriptor.New()
		if held.Load(stored) != nil {
			return
		}
		held.Due()
		for _, part := range held.Snapshot() {
			if err := again.Load(part); err != nil {
				t.Fatalf("its own snapshot is refused: %v", err)
			}
		}
	})
}

const storedWindows = `spout "events", watermark
a watermark
[0180c8afa02580f085da2c0001017080f085da2c8080a8dde68cf4c63400]
stream "s", window
tumbling 10s by event time "at", key "k" (string), count(), sum(v) (int), max(v) (int), count_distinct(v) (int)
[010080c8afa025ffffffffffffffffff0100 010080c8afa025ffffffffffffffffff010002026102620200000001010000020102020401020104010102010104]
stream "s", window
sliding 5s every 2s by event time "at", key "k" (string), count(), sum(v) (int), max(v) (int), count_distinct(v) (int), first(v) (int), last(v) (int), min_by(v, v % 3) (int) (int), collect(v) (int)
[010080c8afa025ffffffffffffffffff0103 010080c8afa025ffffffffffffffffff0103010262020080c8afa02500010080a8d6b907000101010400010400010104000104010200000104010200000104010400000200010104010201000104]
stream "s", window
session 3s by event time "at", key "k" (string), count(), sum(v) (int), max(v) (int), count_distinct(v) (int), first(v) (int), last(v) (int), min_by(v, v % 3) (int) (int), collect(v) (int)
[010080c8afa025ffffffffffffffffff0103 010080c8afa025ffffffffffffffffff01030202610262020080a8d6b90700000180a0d9e61d8094ebdc030200020004000104000101040000010401020000010401020000010401040002000201040102000104]
stream "s", window
sliding 3 every 2 by count, key "k" (string), count(), sum(v) (int), max(v) (int), count_distinct(v) (int)
[0100ffffffffffffffffff01ffffffffffffffffff0100 0100ffffffffffffffffff01ffffffffffffffffff010002026102620200000001010200010101020001020001010200]
`
