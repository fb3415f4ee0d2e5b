package config

import (
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"
)

// MaxFileBytes bounds a file, also after its aliases and variables are expanded.
const MaxFileBytes = 4 << 20

const (
	maxDepth       = 256
	maxValues      = 1_000_000
	maxDiagnostics = 200 // of each severity
)

// Options says how a file's variables are filled.
type Options struct {
	// Lookup gives the value of ${NAME}. If it is nil, no variable is set.
	Lookup func(name string) (string, bool)
	// RequireVariables makes an unset variable an error instead of a warning.
	RequireVariables bool
}

// Document is a parsed YAML file and the diagnostics reported on it so far.
// It is for one goroutine at a time.
type Document struct {
	file    string
	options Options
	source  *source
	root    *yaml.Node // nil if the file could not be read

	traps       map[place]trap
	filledBytes int
	secrets     secrets

	diagnostics []Diagnostic
	seen        map[Diagnostic]bool
	counts      map[Severity]int
}

// Parse reads a YAML file that was named file. It does no I/O. Check the result with
//
//	value := doc.Root().As(config.Object(fields...))
//
// and, once the value has been used, collect doc.Diagnostics().
func Parse(file string, text []byte, options Options) *Document {
	d := &Document{
		file: file, options: options, source: newSource(""),
		secrets: secrets{map[*yaml.Node]bool{}, map[string]bool{}},
		traps:   map[place]trap{}, seen: map[Diagnostic]bool{}, counts: map[Severity]int{},
	}
	if !d.decode(text) {
		return d
	}
	if root := d.parse(); root != nil && d.resolve(root) {
		d.root = root
	}
	return d
}

// Root returns the whole file as a Raw value. It is invalid if the file could not be parsed.
func (d *Document) Root() Value {
	if d.root == nil {
		return Value{&node{doc: d, broken: true}}
	}
	if d.root.Kind == yaml.ScalarNode {
		// Left unfilled, since no variable can make a scalar into a definition.
		return Value{&node{doc: d, yaml: d.root, name: "the file", kind: d.root.Kind, text: d.root.Value}}
	}
	return d.wrap(d.root, nil, "the file")
}

// Diagnostics returns everything reported so far, sorted by position.
func (d *Document) Diagnostics() []Diagnostic {
	all := slices.Clone(d.diagnostics)
	slices.SortStableFunc(all, byPosition)
	for _, severity := range []Severity{Note, Warning, Error} {
		if more := d.counts[severity] - maxDiagnostics; more > 0 {
			all = append(all, Diagnostic{
				Severity: severity, Position: all[len(all)-1].Position, Rule: "limit",
				Message: fmt.Sprintf("%d more %ss are not shown", more, severity),
			})
		}
	}
	d.addExcerpts(all)
	return all
}

// HasErrors reports whether an error has been reported.
func (d *Document) HasErrors() bool { return d.counts[Error] > 0 }

// Saturated reports whether further errors are only counted, so that working out
// their suggestions would be wasted.
func (d *Document) Saturated() bool { return d.counts[Error] >= maxDiagnostics }

// report drops a repeat, which comes from reading an anchored value through each alias.
func (d *Document) report(diagnostic Diagnostic) {
	diagnostic.File = d.file
	if d.seen[diagnostic] {
		return
	}
	d.counts[diagnostic.Severity]++
	if d.counts[diagnostic.Severity] <= maxDiagnostics {
		d.seen[diagnostic] = true
		d.diagnostics = append(d.diagnostics, diagnostic)
	}
}

func (d *Document) fail(at Position, rule, message, hint string) {
	d.report(Diagnostic{Severity: Error, Position: at, Rule: rule, Message: message, Hint: hint})
}
