package tail

import (
	"testing"

	"tridentctl/plugins/file/internal/filetest"
)

func TestBacklogFallsToNothing(t *testing.T) {
	e := newEngine(t, logs)
	archive := filetest.Compress("app.log.1.gz", filetest.Numbered("old", 0, 10))
	e.Write("app.log", "abc\ndef\nghi\n")
	e.Write("app.log.1.gz", archive)
	e.limit.Bytes = 4
	e.start()
	e.step()
	if got, want := e.source.Backlog().Bytes, int64(8+len(archive)); got != want {
		t.Errorf("after one line the backlog is %d bytes, want %d", got, want)
	}
	e.Must(e.catchUp())
	if got := e.source.Backlog().Bytes; got != 0 {
		t.Errorf("at the end the backlog is %d bytes", got)
	}
}

func TestBacklogRisesWhileNothingIsRead(t *testing.T) {
	e := newEngine(t, followedLogs)
	e.Write("app.log", "read\n")
	e.start()
	e.poll()
	want := int64(0)
	for _, change := range []func(){
		func() { e.Append("app.log", "123\n") },
		func() { e.Write("app.log.new", "456\n") },
		func() { e.Rename("app.log", "gone"); e.Append("gone", "789\n") },
	} {
		change()
		e.clock.time, want = e.clock.time.Add(backlogAge), want+4
		if got := e.source.Backlog().Bytes; got != want {
			t.Errorf("the backlog is %d bytes, want %d", got, want)
		}
	}
	e.poll()
	e.expect("read", "123", "789", "456")
	if got := e.source.Backlog().Bytes; got != 0 {
		t.Errorf("at the end the backlog is %d bytes", got)
	}
}
