package monitor

import (
	"regexp"
	"testing"
	"testing/synctest"
	"time"

	"tridentctl/executor"
	"tridentctl/plugins"
)

func TestLiveLine(t *testing.T) {
	type spout = executor.SpoutStatus
	bytesLeft := func(n int64) *plugins.Backlog { return &plugins.Backlog{Bytes: n} }
	for _, c := range []struct {
		first, then spout
		waited      time.Duration
		skipped     int64
		want        string
	}{
		{spout{Backlog: bytesLeft(400)}, spout{Backlog: bytesLeft(300)}, 0, 0, `^25% \|█{5} {15}\| \d+s left · 4,000 rows · 2.0k rows/s$`},
		{spout{Backlog: bytesLeft(400)}, spout{Backlog: bytesLeft(0), Progress: plugins.Finished}, 0, 0, `^99% `},
		{spout{Endless: true}, spout{Endless: true, Backlog: bytesLeft(2e6)}, 0, 0, `^4,000 rows · 2.0k rows/s · txid 7 · lag 2.0 MB$`},
		{spout{}, spout{Backlog: bytesLeft(0)}, 0, 0, `txid 7 · no lag$`},
		{spout{Backlog: bytesLeft(400)}, spout{Endless: true, Backlog: bytesLeft(900)}, 0, 0, `txid 7 · lag 900 B$`},
		{spout{}, spout{}, time.Minute, 1200, `^bg0 waiting 1m0s · 1,200 bad · 4,000 rows · 2.0k rows/s · txid 7$`},
	} {
		synctest.Test(t, func(t *testing.T) {
			var line liveLine
			line.next(reading{executor.Status{Spouts: []spout{c.first}}, time.Now()})
			time.Sleep(2 * time.Second)
			got := line.next(reading{executor.Status{
				Summary: executor.Summary{Rows: 4000, Skipped: c.skipped}, Spouts: []spout{c.then},
				Groups: []executor.GroupStatus{{ID: "bg0", Txid: 7, WaitingSince: time.Now().Add(-c.waited)}},
			}, time.Now()})
			if !regexp.MustCompile(c.want).MatchString(got) {
				t.Errorf("got %q, want %s", got, c.want)
			}
		})
	}
}
