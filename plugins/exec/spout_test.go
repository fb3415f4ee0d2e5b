package exec

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/plugintest"
)

// runningSpout is a spout whose engine is the test.
type runningSpout struct {
	inbox plugintest.Inbox
	log   *journal
	stop  context.CancelFunc
	ended chan error
}

func runSpout(t *testing.T, keys string, drain bool) *runningSpout {
	t.Helper()
	withCommonKeys := spoutType
	withCommonKeys.Options = append(slices.Clip(spoutType.Options),
		config.Field{Name: "parallelism", Shape: config.Int}, config.Field{Name: "batch_size", Shape: config.Int})
	s := &runningSpout{inbox: make(plugintest.Inbox, 1000), log: new(journal), ended: make(chan error, 1)}
	env := plugins.SpoutEnv{Name: "numbers", Drain: drain, Log: slog.New(s.log)}
	source, err := plugintest.Spout(t, withCommonKeys, "{"+keys+"}").(plugins.RichSpout).OpenRich(t.Context(), env, s.inbox)
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	s.stop = stop
	go func() { s.ended <- source.Run(ctx) }()
	return s
}

// commitAll commits every message until the spout ends.
func (s *runningSpout) commitAll(t *testing.T) (all plugintest.Collector, err error) {
	for ended := false; !ended || len(s.inbox) > 0; {
		select {
		case m := <-s.inbox:
			c := plugintest.Collect(t, m.Pieces)
			all.Rows, all.Bad = append(all.Rows, c.Rows...), append(all.Bad, c.Bad...)
			m.Done(nil)
		case err = <-s.ended:
			ended = true
		}
	}
	return all, err
}

const numberFields = ", fields: {task: int, n: int}"

func TestDrainingTasksEmitAllAndAreAcked(t *testing.T) {
	s := runSpout(t, command("counts", "300")+numberFields+", parallelism: 2", true)
	got, err := s.commitAll(t)
	must(t, err)
	var want []string
	for task := range 2 {
		for n := 1; n <= 300; n++ {
			want = append(want, fmt.Sprintf("[%d,%d]", firstOwnTask+task, n))
		}
	}
	slices.SortStableFunc(got.Rows, func(a, b string) int { return int(a[1]) - int(b[1]) })
	wantLines(t, got.Rows, want...)
	if acks := strings.Count(s.log.String(), ": ack "); acks != 600 {
		t.Errorf("%d acks", acks)
	}
}

func TestACleanStopWaitsForVerdicts(t *testing.T) {
	s := runSpout(t, command("counts", "9")+numberFields+", batch_size: 1, conf: {topology.max.spout.pending: 3}", false)
	messages := []plugins.Message{<-s.inbox, <-s.inbox, <-s.inbox}
	s.stop()
	await(t, "deactivate", func() bool { return strings.Contains(s.log.String(), "deactivate") })
	messages[0].Done(nil)
	messages[1].Done(nil)
	messages[2].Done(errors.New("the disk is full"))
	if err := <-s.ended; !errors.Is(err, context.Canceled) || len(s.inbox) > 0 {
		t.Errorf("ended with %v, and %d more messages", err, len(s.inbox))
	}
	wantLines(t, strings.Split(strings.ReplaceAll(s.log.String(), "INFO numbers: ", ""), "\n"),
		"activate null", "deactivate null", `ack "1"`, "ack 2", `fail "3"`, "")
}

func TestASpoutThatExitsWellHasFinished(t *testing.T) {
	emits := `{"command":"emit","tuple":[0,"x"],"need_task_ids":false}` + messageEnd + `{"command":"emit","tuple":[0,5],"task":2}`
	got, err := runSpout(t, command("counts", "1", "print "+emits+messageEnd+`{"command":"sync"}`+messageEnd+"EXIT")+numberFields, false).commitAll(t)
	must(t, err)
	wantLines(t, got.Rows, "[3,1]", "[0,5]")
	if len(got.Bad) != 1 || got.Bad[0].Where != "tuple 2" || got.Bad[0].Record != `[0,"x"]` {
		t.Errorf("the bad records are %v", got.Bad)
	}
}

func TestASpoutThatMisbehavesEndsTheRun(t *testing.T) {
	for order, want := range map[string]string{
		"exit .":        "exited with status 1",
		"print hello\n": "printed `hello`",
		"print {EXIT":   `exited before the line "end"`,
		"print ":        "is it a bolt?",
		printed(`{"command":"error","msg":"as storm.py does"}`) + "EXIT": "status 0\nits last error was:\n  as storm.py does",
	} {
		_, err := runSpout(t, command("counts", "2", order)+numberFields, false).commitAll(t)
		wantError(t, err, want, "last words")
	}
	_, err := runSpout(t, command("counts", "0", "hang")+numberFields+", timeout: 50ms", false).commitAll(t)
	wantError(t, err, "with sync within 50ms")
}

func TestAVerdictThatComesWithTheStopIsPassedOn(t *testing.T) {
	for range 5 {
		s := runSpout(t, command("counts", "1")+numberFields+", conf: {topology.max.spout.pending: 1}", false)
		m := <-s.inbox
		m.Done(nil)
		s.stop()
		await(t, "the spout to end", func() bool { return len(s.ended) > 0 })
		if !strings.Contains(s.log.String(), `ack "1"`) {
			t.Fatalf("the log has:\n%s", s.log)
		}
	}
}
