package config

import (
	"fmt"
	"regexp"
	"strings"
)

// fill records that bytes from to to of a scalar as written became length bytes.
type fill struct{ from, to, length int }

// variable matches an escape, a reference, or the start of a malformed one.
var variable = regexp.MustCompile(`\$\$\{|\$\{([A-Za-z_][A-Za-z0-9_]*)(:-[^}]*)?\}|\$\{`)

// fillVariables replaces each ${NAME} in a scalar. An unset one stays as written.
func (n *node) fillVariables() {
	written := n.text
	if !strings.Contains(written, "${") {
		return
	}
	var text strings.Builder
	var fills []fill
	end, complete := 0, true
	for _, match := range variable.FindAllStringSubmatchIndex(written, -1) {
		value, ok := n.expand(written, match)
		complete = complete && ok
		if n.doc.filledBytes += len(value); n.doc.filledBytes > MaxFileBytes {
			n.reject("limit", "with its variables filled, the file is larger than the limit of 4 MiB", "")
			return
		}
		text.WriteString(written[end:match[0]])
		text.WriteString(value)
		fills = append(fills, fill{match[0], match[1], len(value)})
		end = match[1]
	}
	n.text, n.fills, n.broken = text.String()+written[end:], fills, !complete
}

func (n *node) expand(written string, match []int) (string, bool) {
	whole := written[match[0]:match[1]]
	if whole == "$${" {
		return "${", true
	}
	problem := Diagnostic{
		Severity: Error, Rule: "variable", Message: "malformed variable",
		Hint: "write ${NAME} or ${NAME:-default}; $${ is a literal ${",
	}
	if match[2] >= 0 {
		name, hasDefault := written[match[2]:match[3]], match[4] >= 0
		value, set := n.doc.lookup(name)
		if hasDefault && value == "" {
			value, set = written[match[4]+len(":-"):match[5]], true
		}
		if set {
			if secretName.MatchString(name) {
				n.doc.secrets.addText(value)
			}
			return value, true
		}
		problem.Rule, problem.Message = "unset-variable", fmt.Sprintf("variable %s is not set", name)
		problem.Hint = fmt.Sprintf("pass --set %s=VALUE, set it in the environment, or write ${%[1]s:-default}", name)
		if !n.doc.options.RequireVariables {
			problem.Severity = Warning
		}
	}
	if n.doc.counts[problem.Severity] < maxDiagnostics {
		problem.Position = Value{n}.PosWithin(match[0], len(whole))
	}
	n.doc.report(problem)
	return whole, false
}

func (d *Document) lookup(name string) (string, bool) {
	if d.options.Lookup == nil {
		return "", false
	}
	return d.options.Lookup(name)
}

// unfilled maps a range of the filled text to the text as written. A range that
// touches a variable's value covers the whole reference.
func (n *node) unfilled(from, to int) (int, int) {
	for _, f := range n.fills {
		growth := f.length - (f.to - f.from)
		switch {
		case from >= f.from+f.length:
			from -= growth
		case from > f.from:
			from = f.from
		}
		switch {
		case to > f.from+f.length:
			to -= growth
		case to > f.from:
			to = f.to
		}
	}
	return from, to
}
