// Package render writes a laid-out plan as text, JSON, DOT or Mermaid.
package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"

	"tridentctl/topology/internal/logical"
)

// Plan is what the formats show of a plan. Its JSON form is that of `plan -o json`.
type Plan struct {
	Name   string  `json:"name"`
	Groups []Group `json:"batch_groups"`
	Spouts []Spout `json:"spouts"`
	Bolts  []Bolt  `json:"bolts"`
}

// Group is a batch group.
type Group struct {
	ID     string   `json:"id"`
	Kind   string   `json:"kind"`
	Spouts []string `json:"spouts"`
}

// Spout is a spout.
type Spout struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Kind        string `json:"kind"`
	Executor    string `json:"executor"`
	Stream      string `json:"stream"`
	Parallelism int    `json:"parallelism"`
	Group       string `json:"batch_group"`
	Updating    bool   `json:"updating,omitempty"`
}

// Bolt is a bolt.
type Bolt struct {
	ID          string   `json:"id"`
	Parallelism int      `json:"parallelism"`
	Groups      []string `json:"-"`
	Commits     []string `json:"commits"`
	Inputs      []Input  `json:"inputs"`
	Operations  []string `json:"operations"`
}

// Input is a stream that a bolt reads.
type Input struct {
	From     string   `json:"from"`
	Stream   string   `json:"stream"`
	Grouping string   `json:"grouping"`
	Fields   []string `json:"fields,omitempty"`
	Group    string   `json:"batch_group"`
	Updating bool     `json:"updating,omitempty"`
}

// Formats lists what Write can write. The first is for people at a terminal.
var Formats = []string{"text", "json", "dot", "mermaid"}

// Write writes the plan in one of Formats.
func (p *Plan) Write(w io.Writer, format string) error {
	var b bytes.Buffer
	var err error
	switch format {
	case "text":
		err = p.renderText(&b)
	case "json":
		err = p.renderJSON(&b)
	case "dot":
		p.renderDOT(&b)
	case "mermaid":
		p.renderMermaid(&b)
	default:
		err = fmt.Errorf("unknown format %q; choose from: %s", format, strings.Join(Formats, ", "))
	}
	if err == nil {
		_, err = b.WriteTo(w)
	}
	return err
}

func (p *Plan) renderJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(p)
}

func (in Input) describe() string {
	if in.Grouping == string(logical.ByFields) {
		return withMode("fields("+strings.Join(in.Fields, ", ")+")", in.Updating)
	}
	return withMode(in.Grouping, in.Updating)
}

func (s Spout) describe() string { return withMode(s.Executor, s.Updating) }

// withMode marks what is updating. All else is append-only.
func withMode(text string, updating bool) string {
	if updating {
		return text + " (updating)"
	}
	return text
}

func (b *Bolt) describeTasks() string {
	text := fmt.Sprintf("parallelism %d", b.Parallelism)
	if len(b.Commits) > 0 {
		text += ", commits " + strings.Join(b.Commits, ", ")
	}
	return text
}

func (b *Bolt) describeWork() []string {
	if len(b.Operations) == 0 {
		return []string{"passes tuples on"}
	}
	return b.Operations
}

// oneLine keeps a user's name from breaking a line or acting on a terminal.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
