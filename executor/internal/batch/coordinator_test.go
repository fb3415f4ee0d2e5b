package batch

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"tridentctl/executor/internal/supervise"
	"tridentctl/topology"
)

// Each line of a scenario is an event, then "=>" and what the coordinator says after it.
func TestCoordinatorScenarios(t *testing.T) {
	scenarios, err := filepath.Glob("testdata/coordinator/*.txt")
	if err != nil || len(scenarios) == 0 {
		t.Fatal("no scenarios", err)
	}
	for _, path := range scenarios {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		settings := topology.BatchSettings{Interval: 20 * time.Millisecond, Pending: 3}
		s := scenario{newCoordinator(settings, supervise.Backoff{First: 100 * time.Millisecond, Longest: 300 * time.Millisecond}, 0), time.Unix(1, 0)}
		for i, line := range strings.Split(string(text), "\n") {
			if event, want, found := strings.Cut(line, "=>"); found {
				if got := s.play(t, strings.Fields(event)); got != strings.TrimSpace(want) {
					t.Fatalf("%s:%d: %s\ngot %s", path, i+1, line, got)
				}
			}
		}
	}
}

type scenario struct {
	c   *coordinator
	now time.Time
}

func (s *scenario) play(t *testing.T, event []string) string {
	number, _ := strconv.ParseUint(event[len(event)-1], 10, 64)
	said := ""
	switch event[0] {
	case "start":
		said = fmt.Sprintf("txid %d; ", s.c.started(s.now, event[1] == "full"))
	case "applied":
		s.c.applied()
	case "durable":
		s.c.durable(number)
	case "completed":
		s.c.completed()
	case "failed":
		said = fmt.Sprintf("attempt %d; ", s.c.failed(s.now, number))
	case "emit-failed":
		said = fmt.Sprintf("attempt %d; ", s.c.emitFailed(s.now))
	case "nothing":
		s.c.foundNothing()
	case "rewound":
		s.c.rewound()
	case "ms":
		s.now = s.now.Add(time.Duration(number) * time.Millisecond)
	case "urgent":
	default:
		t.Fatalf("unknown event %q", event)
	}
	switch next := s.c.decide(s.now, event[0] == "urgent"); {
	case next.action == emit:
		return fmt.Sprintf("%semit %d", said, s.c.next)
	case next.action == rewind:
		return said + "rewind"
	case next.until.IsZero():
		return said + "wait"
	default:
		return fmt.Sprintf("%swait %v", said, next.until.Sub(s.now))
	}
}
