// Package diag reports diagnostics at the values of a topology file.
package diag

import (
	"fmt"

	"tridentctl/plugins/config"
)

// Errorf reports a mistake. The rule names its kind, and the hint says what to write instead.
func Errorf(at config.Value, rule, hint, format string, args ...any) {
	at.Report(config.Diagnostic{Rule: rule, Message: fmt.Sprintf(format, args...), Hint: hint})
}

// Warnf reports a likely mistake.
func Warnf(at config.Value, rule, hint, format string, args ...any) {
	at.Report(config.Diagnostic{Severity: config.Warning, Rule: rule, Message: fmt.Sprintf(format, args...), Hint: hint})
}

// Notef reports a remark that does not fail `validate --strict`.
func Notef(at config.Value, rule, hint, format string, args ...any) {
	at.Report(config.Diagnostic{Severity: config.Note, Rule: rule, Message: fmt.Sprintf(format, args...), Hint: hint})
}
