package tail

import (
	"os"
	"testing"
	"time"
)

// live runs the spout with real events and the real clock.
func (e *engine) live() <-chan struct{} {
	woken := make(chan struct{}, 1)
	env := e.env()
	env.Wake = func() {
		select {
		case woken <- struct{}{}:
		default:
		}
	}
	opened, err := e.spout.OpenPartitions(e.T.Context(), env)
	e.Must(err)
	e.source = opened.(*source)
	e.rewind()
	e.Must(e.catchUp())
	return woken
}

func (e *engine) awaitRows(woken <-chan struct{}, n int) {
	e.T.Helper()
	for timeout := time.After(20 * time.Second); len(e.output) < n; {
		select {
		case <-woken:
			e.Must(e.catchUp())
		case <-timeout:
			e.T.Fatalf("%d of %d rows came\n%s", len(e.output), n, &e.log)
		}
	}
}

func TestEventsAloneFindNewInput(t *testing.T) {
	e := newEngine(t, `{path: "logs/**/*.txt", follow: true}`)
	e.Write("elsewhere/linked", "")
	woken := e.live()
	// With time stopped, the safety poll never comes.
	e.source.clock, e.source.cost = &fakeClock{e.source.scanned}, 0
	for _, step := range []struct {
		change func()
		want   string
	}{
		{func() { e.Write("logs/a/b/x.txt", "new folder\n") }, "new folder"},
		{func() { e.Append("logs/a/b/x.txt", "appended\n") }, "appended"},
		{func() { e.Rename("logs/a/b/x.txt", "logs/x.old"); e.Write("logs/a/b/x.txt", "rotated\n") }, "rotated"},
		{func() {
			e.Write("elsewhere/linked", "link\n")
			e.Must(os.Symlink("../elsewhere/linked", e.Path("logs/link.txt")))
		}, "link"},
		{func() { e.Append("elsewhere/linked", "through the link\n") }, "through the link"},
	} {
		step.change()
		e.awaitRows(woken, 1)
		e.expect(step.want)
	}
}
