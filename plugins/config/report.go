package config

import (
	"cmp"
	"fmt"

	"gopkg.in/yaml.v3"
)

// Pos returns where the value is. A list, a map or an absent value is placed at its key.
func (v Value) Pos() Position {
	n := v.node()
	at := n.yaml
	if at == nil || n.key != nil && (at.Kind != yaml.ScalarNode || n.isEmpty()) {
		at = n.key
	}
	if at == nil {
		return Position{Line: 1, Column: 1}
	}
	position := n.doc.source.position(at)
	position.File = n.doc.file
	return position
}

// PosWithin returns where some bytes of a scalar's Text were written.
func (v Value) PosWithin(offset, length int) Position {
	n := v.node()
	if n.yaml == nil || n.yaml.Kind != yaml.ScalarNode {
		return v.Pos()
	}
	from, to := n.unfilled(offset, offset+length)
	position := n.doc.source.span(n.doc.source.locate(n.yaml, from, to))
	position.File = n.doc.file
	return position
}

// Errorf reports a mistake in the value, which is invalid from then on.
func (v Value) Errorf(format string, args ...any) {
	v.Report(Diagnostic{Message: fmt.Sprintf(format, args...)})
}

// Report is Errorf with a choice of hint, rule, severity and position. Nothing is
// reported on a value that did not fit its shape or holds an unset variable.
func (v Value) Report(d Diagnostic) {
	n := v.node()
	if n.doc == nil || n.broken {
		return
	}
	d.Severity, d.Rule = cmp.Or(d.Severity, Error), cmp.Or(d.Rule, "value")
	if d.Line == 0 {
		d.Position = v.Pos()
	}
	if d.Severity == Error && d.Rule != "quotes" && !n.doc.Saturated() {
		n.explainCut(&d)
	}
	n.reported = n.reported || d.Severity == Error
	n.doc.report(d)
}

// reject reports that the value cannot be understood.
func (n *node) reject(rule, message, hint string) {
	Value{n}.Report(Diagnostic{Rule: rule, Message: message, Hint: hint})
	n.broken = true
}

// isEmpty reports whether nothing at all was written after the key.
func (n *node) isEmpty() bool { return n.yaml != nil && isPlain(n.yaml) && n.yaml.Value == "" }
