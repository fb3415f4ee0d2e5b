package operator

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"
)

const (
	// quietAfter is the least silence that is reported.
	quietAfter = int64(5 * time.Second)
	// warningSpacing is the least clock time between two warnings of one kind.
	warningSpacing = int64(time.Minute)
	namesShown     = 5
)

// reportQuiet names the silent partitions that keep the watermark from a time that
// something waits for, once other partitions, or the clock's pace, have passed it.
func (c *spoutClock) reportQuiet(awaited int64, log *slog.Logger) {
	if awaited == never || awaited <= c.at {
		return
	}
	lastHeard := int64(dawn)
	for _, p := range c.partitions {
		lastHeard = max(lastHeard, p.heard)
	}
	earliest := shifted(c.reported, warningSpacing)
	if short := distance(c.lessDelay(c.greatest), awaited); short > 0 && c.greatest != dawn {
		earliest = max(earliest, shifted(shifted(lastHeard, short), quietAfter))
	}
	var names []string
	for _, p := range c.partitions {
		if p.reported || p.behind != 0 || c.idleAt(p) <= c.now || c.lessDelay(p.greatest) >= awaited {
			continue
		}
		if at := max(earliest, shifted(p.heard, quietAfter)); at > c.now {
			c.due = min(c.due, at)
			continue
		}
		names, p.reported = append(names, p.name), true
	}
	if len(names) > 0 {
		c.reported = c.now
		log.Warn(c.describeQuiet(names))
	}
}

func (c *spoutClock) describeQuiet(names []string) string {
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
	if idle := c.spout.Watermark.Idle; idle > 0 {
		remedy = fmt.Sprintf("the wait ends after idle: %s", spellDuration(idle))
	}
	return fmt.Sprintf("spout %q: %s back the watermark, and so windows and joins; %s", c.spout.Name, who, remedy)
}

// spellDuration writes a duration as a topology would, without units that are zero.
func spellDuration(d time.Duration) string {
	const day = 24 * time.Hour
	if d >= day && d%day == 0 {
		return fmt.Sprintf("%dd", d/day)
	}
	text := strings.Replace(d.String(), "m0s", "m", 1)
	return strings.Replace(text, "h0m", "h", 1)
}
