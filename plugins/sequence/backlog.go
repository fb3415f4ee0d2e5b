package sequence

import (
	"math"
	"time"

	"tridentctl/plugins"
)

// Backlog is what is left of a count, or else what a rate has made due.
func (s *source) Backlog() plugins.Backlog {
	switch {
	case !s.endless:
		return plugins.Backlog{Records: max(0, s.end-s.reached)}
	case s.pace == nil || s.pace.began.IsZero():
		return plugins.Backlog{}
	}
	due := time.Since(s.pace.began).Seconds()*s.pace.rate - float64(s.reached-s.pace.first)
	return plugins.Backlog{Records: int64(min(max(0, due), math.MaxInt64/2))}
}
