package tail

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"tridentctl/plugins/file/internal/disk"
	"tridentctl/plugins/file/internal/filetest"
	"tridentctl/plugins/format"
)

// atCall runs do, and asks fails just before its nth call to the disk. It reports whether there were so many.
func atCall(n int64, fails func() bool, do func()) bool {
	var calls atomic.Int64
	disk.Fails = func() bool { return calls.Add(1) == n && fails() }
	defer func() { disk.Fails = nil }()
	do()
	return calls.Load() >= n
}

func TestAFailedCallLosesAndRepeatsNothing(t *testing.T) {
	read, unread, next := filetest.Numbered("read", 0, 200), filetest.Numbered("unread", 0, 200), filetest.Numbered("next", 0, 9)
	rotate := func(e *engine) { e.Rename("app.log", "app.log.1") }
	rotations := map[string]func(*engine){
		"renamed":   rotate,
		"packed":    func(e *engine) { rotate(e); e.Pack("app.log.1", "app.log.1.gz") },
		"truncated": func(e *engine) { e.Copy("app.log", "app.log.1") },
	}
	for name, rotation := range rotations {
		for _, spout := range []string{logs, followedLogs, followedLog, `{path: app.log, format: lines}`} {
			t.Run(name+spout, func(t *testing.T) {
				sweep(t, spout, unread+next, func(e *engine) {
					e.Write("app.log", read)
					e.run(filetest.LinesOf(read)...)
					e.Append("app.log", unread)
					rotation(e)
					e.Write("app.log", next)
				})
			})
		}
	}
	t.Run("read ahead", func(t *testing.T) {
		large := filetest.Numbered(strings.Repeat("x", format.BlockBytes/10), 0, 65)
		sweep(t, logs, large, func(e *engine) { e.Write("app.log", large) })
	})
}

// sweep fails each call of a run in turn. That run, or if it stops the next, must give the lines of a text.
func sweep(t *testing.T, spout, want string, prepare func(*engine)) {
	for n, isReached := int64(1), true; isReached; n++ {
		e := newEngine(t, spout)
		prepare(e)
		e.drain = true
		e.start()
		var err error
		isReached = atCall(n, func() bool { return true }, func() { err = e.catchUp() })
		if err != nil && !errors.Is(err, syscall.EIO) {
			t.Fatalf("call %d: %v", n, err)
		} else if err != nil {
			e.start()
			e.pass(0)
		}
		e.stop()
		e.expectInAnyOrder(filetest.LinesOf(want))
	}
}

func TestADamagedRotationIsNamed(t *testing.T) {
	e := newEngine(t, `{path: app.log, format: lines}`)
	e.Write("app.log", "a\n")
	e.run("a")
	e.Write("app.log.1.gz", "not an archive")
	e.Write("app.log", "b\n")
	e.run("b")
	e.expectLog("are damaged", "app.log.1.gz")
}

func TestAFileThatIsOverwrittenAtAnyCallAfterItsFirstBatchGivesNoMixedLine(t *testing.T) {
	// The versions start alike, and are larger than what a reader buffers.
	wide := strings.ReplaceAll(filetest.Numbered("x", 0, 700), "\n", "")
	start := filetest.Numbered(wide, 0, 2)
	old, longer := start+filetest.Numbered(wide+"old", 0, 90), start+filetest.Numbered("longer"+wide, 0, 95)
	for _, encoding := range []string{"utf-8", "latin1"} {
		for _, text := range []string{longer, old[:len(old)/2], old[:len(start)+80*len(wide)]} {
			lines := filetest.LinesOf(text)
			for n := int64(1); ; n++ {
				e := newEngine(t, "{path: app.log, format: lines, encoding: "+encoding+"}")
				e.limit.Bytes = 100 << 10
				e.Write("app.log", old)
				e.start()
				e.step()
				isReached := atCall(n, func() bool { e.Write("app.log", text); return false }, func() { e.pass(0) })
				if !isReached {
					break
				}
				e.start()
				e.pass(0)
				e.stop()
				extra := len(e.output) - len(lines)
				if extra < 0 || !slices.Equal(e.output[:extra], filetest.LinesOf(old)[:extra]) || !slices.Equal(e.output[extra:], lines) {
					t.Fatalf("%s, call %d: %d lines, which are not some of one version and then all of the other", encoding, n, len(e.output))
				}
				if extra > 0 {
					e.expectLog("WARN")
				}
			}
		}
	}
}

func TestAFileThatIsCutAheadOfItsReaderIsWarnedOf(t *testing.T) {
	e := newEngine(t, logs)
	e.limit.Bytes = 2
	e.Write("app.log", "a\nb\nc\n")
	e.start()
	e.step()
	e.Write("app.log", "a\nb\n")
	e.pass(0)
	e.expect("a", "b")
	e.expectLog("cut short")
}
