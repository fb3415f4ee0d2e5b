package monitor

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"

	"tridentctl/cmd/internal/terminal"
	"tridentctl/executor"
	"tridentctl/plugins"
)

const (
	redrawInterval = 200 * time.Millisecond
	rateReadings   = 10 // a rate is over this many redraws
	logInterval    = 30 * time.Second
	barSteps       = 100_000
	// patience is how long a group may wait before the live line says so.
	patience = 5 * time.Second
)

// ShowProgress keeps a live line on a terminal until the context ends, and then erases it.
func (m *Monitor) ShowProgress(ctx context.Context, stderr *terminal.Stream) {
	defer stderr.ShowLive("")
	line := liveLine{recent: []reading{{at: time.Now()}}}
	every(ctx, redrawInterval, func() { stderr.ShowLive(line.next(m.read())) })
}

// LogProgress logs now and then while rows come in or wait to be read, until the context ends.
func (m *Monitor) LogProgress(ctx context.Context, log *slog.Logger) {
	before := reading{at: time.Now()}
	every(ctx, logInterval, func() {
		now := m.read()
		if lag, _ := now.lag(); now.Rows > before.Rows || lag != (plugins.Backlog{}) && now.isWaiting() {
			log.Info("progress", "rows", now.Rows, "batches", now.Batches, "rows_per_second", int64(now.rateSince(before)),
				"lag_bytes", lag.Bytes, "lag_records", lag.Records)
		}
		before = now
	})
}

func every(ctx context.Context, interval time.Duration, act func()) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			act()
		case <-ctx.Done():
			return
		}
	}
}

func (r reading) rateSince(before reading) float64 {
	return float64(r.Rows-before.Rows) / max(r.at.Sub(before.at), time.Millisecond).Seconds()
}

func (r reading) lag() (lag plugins.Backlog, known bool) {
	for _, s := range r.Spouts {
		if s.Backlog != nil {
			lag.Bytes, lag.Records, known = lag.Bytes+s.Backlog.Bytes, lag.Records+s.Backlog.Records, true
		}
	}
	return lag, known
}

func (r reading) isWaiting() bool {
	return slices.ContainsFunc(r.Groups, func(g executor.GroupStatus) bool { return r.waited(g) > 0 })
}

// left measures finite input that is unread. It is 0 if any of the input may have no end.
func (r reading) left() (left int64) {
	for _, s := range r.Spouts {
		switch {
		case s.Progress == plugins.Finished:
		case s.Endless || s.Backlog == nil || *s.Backlog == plugins.Backlog{}:
			return 0
		default:
			left += s.Backlog.Bytes + s.Backlog.Records
		}
	}
	return left
}

type liveLine struct {
	recent []reading
	bar    *progressbar.ProgressBar
	total  int64 // the most that was ever left
}

func (l *liveLine) next(now reading) string {
	l.recent = append(l.recent[max(0, len(l.recent)-rateReadings):], now)
	if len(now.Spouts) == 0 || now.hasEnded() && l.bar == nil {
		return ""
	}
	parts := []string{terminal.Count(now.Rows, "row", "rows"), terminal.Scaled(now.rateSince(l.recent[0]), "rows/s")}
	if slices.ContainsFunc(now.Spouts, func(s executor.SpoutStatus) bool { return s.Endless && s.Progress != plugins.Finished }) {
		l.bar = nil // the input only seemed finite, and a bar would hide its lag
	}
	if left := now.left(); left > 0 || l.bar != nil {
		parts = append([]string{l.drawBar(left)}, parts...)
	} else {
		parts = append(parts, now.position()...)
	}
	return strings.Join(append(now.trouble(), parts...), " · ")
}

func (l *liveLine) drawBar(left int64) string {
	if l.bar == nil {
		l.bar = progressbar.NewOptions(barSteps, progressbar.OptionSetWriter(io.Discard), progressbar.OptionSetWidth(20))
	}
	l.total = max(l.total, left)
	// The bar stops short of its end, where it would draw no more. Only passing the end is an error.
	_ = l.bar.Set(min(barSteps-1, int(barSteps*float64(l.total-left)/float64(l.total))))
	l.bar.Describe("") // redraws it, even within one per cent
	bar, _, _ := strings.Cut(strings.TrimSpace(l.bar.String()), "  [")
	if left := time.Duration(l.bar.State().SecondsLeft) * time.Second; left > 0 {
		return fmt.Sprintf("%s %v left", bar, left)
	}
	return bar
}

func (r reading) position() (parts []string) {
	var txids []string
	for _, g := range r.Groups {
		txids = append(txids, fmt.Sprint(g.Txid))
	}
	parts = append(parts, "txid "+strings.Join(txids, ", "))
	lag, known := r.lag()
	if lag.Bytes > 0 {
		parts = append(parts, "lag "+terminal.Scaled(float64(lag.Bytes), "B"))
	}
	if lag.Records > 0 {
		parts = append(parts, "lag "+terminal.Scaled(float64(lag.Records), "records"))
	}
	if known && lag == (plugins.Backlog{}) {
		parts = append(parts, "no lag")
	}
	return parts
}

// trouble goes first, where a narrow terminal does not cut it off.
func (r reading) trouble() (parts []string) {
	for _, g := range r.Groups {
		if waited := r.waited(g); waited >= patience {
			parts = append(parts, fmt.Sprintf("%s waiting %v", g.ID, waited.Round(time.Second)))
		}
	}
	if bad := r.Skipped + r.DeadLetters; bad > 0 {
		parts = append(parts, terminal.Count(bad, "bad", "bad"))
	}
	if r.Late > 0 {
		parts = append(parts, terminal.Count(r.Late, "late", "late"))
	}
	return parts
}
