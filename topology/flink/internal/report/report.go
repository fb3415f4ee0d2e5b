// Package report tells the user, at a line of the topology, what Flink cannot do or does differently.
package report

import (
	"fmt"
	"time"

	"tridentctl/plugins/config"
	"tridentctl/topology/flink/internal/sql"
)

// Refuse reports what cannot run on Flink, and what to write instead.
func Refuse(at config.Value, instead, format string, args ...any) {
	at.Report(config.Diagnostic{Rule: "flink", Message: fmt.Sprintf(format, args...), Hint: instead})
}

// Warn tells of what the user probably does not want.
func Warn(at config.Value, hint, format string, args ...any) {
	at.Report(config.Diagnostic{Severity: config.Warning, Rule: "flink", Message: fmt.Sprintf(format, args...), Hint: hint})
}

// Note tells of what differs on Flink only in form. It does not fail validate --strict.
func Note(at config.Value, hint, format string, args ...any) {
	at.Report(config.Diagnostic{Severity: config.Note, Rule: "flink", Message: fmt.Sprintf(format, args...), Hint: hint})
}

// RefuseKey refuses a key of a definition, if the user wrote it.
func RefuseKey(def config.Value, key, instead, why string) {
	if v := def.Get(key); v.IsSet() {
		Refuse(v, instead, "%s", why)
	}
}

// WantIntervals refuses lengths of time that SQL cannot spell.
func WantIntervals(at config.Value, durations ...time.Duration) (ok bool) {
	for _, d := range durations {
		if !sql.IsInterval(d) {
			Refuse(at, "round it, or shorten it", "a length of time on Flink is whole milliseconds, and at most 999d; %s is not", d)
			return false
		}
	}
	return true
}
