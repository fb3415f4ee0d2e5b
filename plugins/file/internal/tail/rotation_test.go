package tail

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/file/internal/filetest"
)

var seeds = flag.Uint64("seeds", 45, "how many histories the property test tries")

func TestRotation(t *testing.T) {
	rotations := map[string]func(filetest.Folder){
		"rename":        func(f filetest.Folder) { f.Rename("app.log", "app.log.1") },
		"copytruncate":  func(f filetest.Folder) { f.Copy("app.log", "app.log.1"); f.Write("app.log", "") },
		"gzip":          func(f filetest.Folder) { f.Pack("app.log", "app.log.1.gz") },
		"zstd":          func(f filetest.Folder) { f.Pack("app.log", "app.log.1.zst") },
		"xz":            func(f filetest.Folder) { f.Pack("app.log", "app.log.1.xz") },
		"out of `path`": func(f filetest.Folder) { f.Rename("app.log", "old") },
	}
	for name, rotate := range rotations {
		for _, running := range []bool{true, false} {
			t.Run(fmt.Sprint(name, " running=", running), func(t *testing.T) {
				e := newEngine(t, followedLogs)
				e.Write("app.log", filetest.Numbered("old", 0, 500))
				e.start()
				e.poll()
				e.expect(filetest.LinesOf(filetest.Numbered("old", 0, 500))...)
				e.Append("app.log", "remainder\n")
				rotate(e.Folder)
				successor := filetest.Numbered("old", 0, 300) + filetest.Numbered("new", 0, 500)
				e.Append("app.log", successor)
				if !running {
					e.start()
				}
				e.poll()
				e.expect(filetest.LinesOf("remainder\n" + successor)...)
				if running {
					e.expectLog()
				}
				e.run()
			})
		}
	}
}

func TestAFileRotatedBeforeItWasSeenHoldsNoWatermarkBack(t *testing.T) {
	e := newEngine(t, "path: '*'\nfollow: true")
	want := map[string]plugins.Progress{
		"app.log": plugins.CaughtUp, "app.log.1": plugins.Finished, "app.log-20260102": plugins.Finished,
		"app.log2": plugins.CaughtUp, "web.log.1": plugins.CaughtUp,
	}
	for name := range want {
		e.Write(name, name+"\n")
	}
	e.start()
	e.pass(0)
	e.pass(writerGrace)
	listing, err := e.source.Partitions(t.Context(), e.positions)
	e.Must(err)
	got := map[string]plugins.Progress{}
	for _, p := range listing.Partitions {
		got[p.ID] = p.Progress
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnUnfinishedLastLineIsToldOf(t *testing.T) {
	e := newEngine(t, followedLog)
	e.Write("app.log", "a\nb")
	e.start()
	e.poll()
	e.expectLog()
	e.pass(abandonedAfter)
	e.expectLog("WARN", "app.log:2 is not read yet")
	e.pass(abandonedAfter)
	e.expectLog()

	e.drain = true
	e.run("a")
	e.expectLog("INFO", "app.log:2 is not read yet")
}

func TestDepartedFileIsFinished(t *testing.T) {
	e := newEngine(t, followedLog)
	e.Write("app.log", "")
	e.start()
	e.poll()
	e.Append("app.log", "a\n")
	e.Must(os.Mkdir(e.Path("old"), 0o777))
	e.Rename("app.log", "old/app.log")
	e.Write("app.log", "b\n")
	e.poll()
	e.expect("a", "b")
	e.Append("old/app.log", "late\nhalf")
	e.Remove("old")
	e.poll()
	e.pass(writerGrace)
	e.expect("late", "half")
	if e.pass(unlistedGrace); len(e.source.unlisted) > 0 {
		t.Error("the deleted file is still open")
	}
	e.expectLog()
}

func TestFileReplacedByALongerOne(t *testing.T) {
	e := newEngine(t, followedLog)
	text := filetest.Numbered("line", 0, 1000)
	e.Write("app.log", text)
	e.start()
	e.poll()
	e.output = nil
	e.Write("draft", text+"renamed over\n")
	e.Rename("draft", "app.log")
	e.poll()
	e.expect("renamed over")
	e.Write("app.log", text[:3000])
	e.poll()
	e.Append("app.log", text[3000:]+"renamed over\nin place\n")
	e.poll()
	e.expect("in place")
}

func TestRepeatWaits(t *testing.T) {
	e := newEngine(t, followedLogs)
	e.Write("app.log", "a\nb\n")
	e.start()
	e.poll()
	e.expect("a", "b")
	e.Write("app.log.differs", "a\n")
	e.Write("app.log.same", "a\nb\n")
	e.poll()
	e.pass(copyWait - time.Second)
	e.expect()
	e.Append("app.log.differs", "c\n")
	e.poll()
	e.expect("a", "c")
	e.pass(time.Second)
	e.expect("a", "b")
}

func TestDrainWaitsOutARepeat(t *testing.T) {
	e := newEngine(t, followedLogs)
	e.drain = true
	e.Write("app.log", "a\n")
	e.Write("app.log.same", "a\n")
	e.run("a", "a")
}

func TestPositionPassesToOneFile(t *testing.T) {
	e := newEngine(t, logs)
	e.Write("app.log", "a\n")
	e.run("a")
	e.Remove("app.log")
	e.Write("app.log.x", "a\nx\n")
	e.Write("app.log.y", "a\ny\n")
	e.run("x", "a", "y")
}

// The position of app.log.1 also suits the new app.log.1, but must not take it.
func TestGuessGivesWay(t *testing.T) {
	e := newEngine(t, logs)
	e.Write("app.log.1", "started\n")
	e.Write("app.log", "started\nwork\n")
	e.run("started", "work", "started")
	e.Write("app.log.2.gz", filetest.Compress(".gz", "started\n"))
	e.Copy("app.log", "draft")
	e.Rename("draft", "app.log.1")
	e.Write("app.log", "")
	e.run()
}

// The position of a deleted file that had only a header suits every copy under way.
func TestLostHeaderDoesNotTakeACopy(t *testing.T) {
	e := newEngine(t, followedLogs)
	e.Write("app.log", "header\nrow\n")
	e.Write("app.log.9", "header\n")
	e.start()
	e.poll()
	e.pass(copyWait)
	e.expect("header", "row", "header")
	e.Remove("app.log.9")
	e.start()
	e.Copy("app.log", "app.log.1")
	e.poll()
	e.Write("app.log", "")
	e.poll()
	e.pass(copyWait)
	e.expect()
}

func TestLinesReadBetweenCopyAndTruncate(t *testing.T) {
	for _, c := range []struct {
		lines  int
		killed bool
	}{{3, false}, {50_000, false}, {500, true}} {
		e := newEngine(t, followedLogs)
		text := filetest.Numbered("line", 0, c.lines)
		e.Write("app.log", text)
		e.start()
		e.poll()
		e.Copy("app.log", "app.log.1")
		e.Append("app.log", "in no file\n")
		e.poll()
		e.Write("app.log", "next\n")
		if c.killed {
			e.start()
		}
		e.poll()
		e.pass(copyWait)
		e.expect(filetest.LinesOf(text + "in no file\nnext\n")...)
		e.Pack("app.log.1", "app.log.1.gz")
		e.run()
	}
}

func TestTruncationBetweenListingAndReading(t *testing.T) {
	e := newEngine(t, logs)
	old, successor := filetest.Numbered("old", 0, 90_000), filetest.Numbered("new", 0, 100_000)
	e.Write("app.log", old)
	e.limit.Bytes = 100_000
	e.start()
	e.step()
	e.Copy("app.log", "app.log.1")
	e.Write("app.log", successor)
	e.limit.Bytes = 1 << 20
	e.pass(0)
	e.expect(filetest.LinesOf(old + successor)...)
}

// rotator plays a program that writes a log, and logrotate one step at a time.
type rotator struct {
	*engine
	random  *rand.Rand
	written strings.Builder
	rest    string   // of a half-written line
	steps   []func() // what is left of a rotation
	rotated []string // oldest first
	serial  int
}

func (r *rotator) writeLines() {
	text := r.rest
	if r.rest = ""; r.Read("app.log") == "" && text == "" {
		text = filetest.Numbered("the same banner in every file", 0, 50)
	}
	count := []int{1, 3, 40, 3000}[r.random.IntN(7)/2]
	text += filetest.Numbered("line", r.serial, r.serial+count)
	r.serial += count
	if r.random.IntN(3) == 0 {
		half := fmt.Sprintf("half %d", r.serial)
		text, r.rest = text+half, " finished\n"
	}
	r.Append("app.log", text)
	r.written.WriteString(text)
}

func (r *rotator) planRotation() {
	r.finishLine()
	for i, name := range r.rotated {
		next := fmt.Sprintf("app.log.%d%s", len(r.rotated)-i+1, strings.TrimLeft(name[len("app.log."):], "0123456789"))
		r.steps = append(r.steps, func() { r.Rename(name, next) })
		r.rotated[i] = next
	}
	newest, text := "app.log.1", r.Read("app.log")
	if r.random.IntN(2) == 0 {
		r.steps = append(r.steps, func() { r.Rename("app.log", "app.log.1") })
	} else {
		r.planWrite(newest, text)
	}
	r.steps = append(r.steps, func() { r.Write("app.log", "") })
	if extension := []string{"", ".gz", ".zst"}[r.random.IntN(3)]; extension != "" {
		newest += extension
		r.planWrite(newest, filetest.Compress(newest, text))
		r.steps = append(r.steps, func() { r.Remove("app.log.1") })
	}
	r.rotated = append(r.rotated, newest)
}

func (r *rotator) planWrite(name, text string) {
	cut := r.random.IntN(len(text) + 1)
	r.steps = append(r.steps, func() { r.Write(name, text[:cut]) }, func() { r.Append(name, text[cut:]) })
}

func (r *rotator) rotate(steps int) {
	for ; steps > 0 && len(r.steps) > 0; steps-- {
		r.steps[0]()
		r.steps = r.steps[1:]
	}
}

func (r *rotator) act() {
	switch n := r.random.IntN(20); {
	case n < 6 && len(r.steps) > 0:
		r.rotate(1 + r.random.IntN(4))
	case n < 4:
		r.writeLines()
	case n < 6:
		r.planRotation()
	case n < 13:
		r.limit = plugins.Limit{Bytes: 1 << (6 + r.random.IntN(14)), Rows: r.random.IntN(2) * 30}
		r.clock.time = r.clock.time.Add(time.Duration(r.random.IntN(2)) * unwatchedPoll)
		r.step()
	case n < 16:
		r.commit(r.random.IntN(len(r.inFlight) + 1))
	case n < 17:
		r.rewind()
	case n < 18:
		r.replay()
	default:
		r.start()
	}
}

func TestEveryLineOnceWhateverHappens(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			follow := seed%3 > 0
			r := &rotator{engine: newEngine(t, logs), random: rand.New(rand.NewPCG(seed, 1))}
			r.omits = seed%2 == 0
			if follow {
				r.configure(followedLogs)
			}
			r.Write("app.log", "")
			r.start()
			for range 120 {
				// A run that does not follow is promised nothing of work that is half done.
				if r.act(); !follow {
					r.rotate(len(r.steps))
					r.finishLine()
				}
			}
			r.rotate(len(r.steps))
			r.finishLine()
			r.limit = plugins.Limit{Bytes: 1 << 20}
			if !follow {
				r.start()
			}
			r.poll()
			r.pass(copyWait)
			r.expectInAnyOrder(slices.DeleteFunc(filetest.LinesOf(r.written.String()), func(line string) bool { return line == "" }))
			r.run()
		})
	}
}

func (r *rotator) finishLine() {
	r.Append("app.log", r.rest)
	r.written.WriteString(r.rest)
	r.rest = ""
}
