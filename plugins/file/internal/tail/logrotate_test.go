//go:build integration

package tail

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"tridentctl/plugins/file/internal/filetest"
)

// A writer appends all the time, while logrotate runs again and again beside a following spout.
func TestRealLogrotate(t *testing.T) {
	if _, err := exec.LookPath("logrotate"); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ options, path string }{
		{"create", "app.log*"},
		{"create", "app.log"},
		{"create compress delaycompress", "app.log*"},
		{"copytruncate", "app.log*"},
		{"copytruncate compress", "app.log*"},
	} {
		t.Run(c.options+" "+c.path, func(t *testing.T) {
			e := newEngine(t, `{path: x, format: lines}`)
			e.Dir = t.TempDir() // logrotate takes its paths as globs.
			e.configure(fmt.Sprintf(`{path: %q, format: lines, follow: true}`, c.path))
			e.Write("rotate.conf", fmt.Sprintf("%q {\nrotate 100\n%s\n}\n", e.Path("app.log"), strings.ReplaceAll(c.options, " ", "\n")))
			e.Write("app.log", "")
			woken := e.live()
			written := make(chan int, 1)
			go func() { written <- writeAndRotate(t, e.Folder) }()
			total := -1
			for quiet := (<-chan time.Time)(nil); ; {
				select {
				case total = <-written:
					quiet = time.After(copyWait + time.Second)
				case <-woken:
					e.Must(e.catchUp())
				case <-quiet:
					checkRotated(e, total, strings.Contains(c.options, "copytruncate"))
					return
				}
			}
		})
	}
}

func writeAndRotate(t *testing.T, f filetest.Folder) (lines int) {
	for range 25 {
		log, err := os.OpenFile(f.Path("app.log"), os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			t.Error(err)
			return lines
		}
		rotated := make(chan error, 1)
		go func() {
			time.Sleep(20 * time.Millisecond)
			rotated <- exec.Command("logrotate", "--force", "--state", f.Path("state"), f.Path("rotate.conf")).Run()
		}()
		for ; len(rotated) == 0; lines++ {
			if _, err := fmt.Fprintf(log, "line %d\n", lines); err != nil {
				t.Error(err)
			}
			time.Sleep(100 * time.Microsecond)
		}
		if err := <-rotated; err != nil {
			t.Error("logrotate: ", err)
		}
		_ = log.Close()
	}
	return lines
}

// checkRotated wants no line twice, and every line but those that copytruncate left in no file.
func checkRotated(e *engine, total int, drops bool) {
	want := filetest.LinesOf(filetest.Numbered("line", 0, total))
	if !drops {
		e.expectInAnyOrder(want)
		return
	}
	seen := map[string]bool{}
	for _, line := range e.output {
		if seen[line] {
			e.T.Fatalf("%q came twice\n%s", line, &e.log)
		}
		seen[line] = true
	}
	e.stop()
	e.output = nil
	clear(e.committed)
	e.configure(logs)
	e.start()
	e.pass(0)
	for _, line := range e.output {
		if !seen[line] {
			e.T.Fatalf("%q was lost\n%s", line, &e.log)
		}
	}
}
