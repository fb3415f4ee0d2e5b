package read

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/pipeline"
)

const (
	// quietAfter is the least silence that is reported.
	quietAfter = int64(5 * time.Second)
	namesShown = 5
)

// reportQuiet names the silent partitions that keep the watermark from a time that
// something waits for, once other partitions, or the clock's pace, have passed it.
func (g *generator) reportQuiet(awaited int64, log *slog.Logger) {
	if awaited == eventtime.Max || awaited <= g.At || g.replays {
		return
	}
	lastHeard := int64(eventtime.Min)
	for _, p := range g.Partitions {
		lastHeard = max(lastHeard, p.Heard)
	}
	earliest := eventtime.Add(g.reported, pipeline.WarningSpacing)
	if short := eventtime.Distance(g.lessDelay(g.Greatest), awaited); short > 0 && g.Greatest != eventtime.Min {
		earliest = max(earliest, eventtime.Add(eventtime.Add(lastHeard, short), quietAfter))
	}
	var names []string
	for _, p := range g.Partitions {
		if p.Unstored.reported || p.Unstored.behind != 0 || g.idleAt(p) <= g.now || g.lessDelay(p.Greatest) >= awaited {
			continue
		}
		if at := max(earliest, eventtime.Add(p.Heard, quietAfter)); at > g.now {
			g.due = min(g.due, at)
			continue
		}
		names, p.Unstored.reported = append(names, p.Unstored.name), true
	}
	if len(names) > 0 {
		g.reported = g.now
		log.Warn(g.describeQuiet(names))
	}
}

func (g *generator) describeQuiet(names []string) string {
	slices.Sort(names)
	listing := strings.Join(names[:min(len(names), namesShown)], ", ")
	if len(names) > namesShown {
		listing += fmt.Sprintf(" and %d more", len(names)-namesShown)
	}
	who := "quiet partitions " + listing + " hold"
	switch {
	case listing == "":
		who = "quiet input holds"
	case len(names) == 1:
		who = "quiet partition " + listing + " holds"
	}
	remedy := "add idle: 1m to its watermark to stop waiting after that long"
	if idle := g.keys.Idle; idle > 0 {
		remedy = fmt.Sprintf("the wait ends after idle: %s", eventtime.FormatDuration(idle))
	}
	return fmt.Sprintf("%s: %s back the watermark, and so windows and joins; %s", g.owner, who, remedy)
}
