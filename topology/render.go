package topology

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// Formats lists what Render can write. The first is for people at a terminal.
var Formats = []string{"text", "json", "dot", "mermaid"}

// Render writes the plan in one of Formats.
func (p *Plan) Render(w io.Writer, format string) error {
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

func (in BoltInput) describeGrouping() string {
	if in.Grouping == ByFields {
		return "fields(" + strings.Join(in.Fields, ", ") + ")"
	}
	return string(in.Grouping)
}

func (b *Bolt) describeTasks() string {
	text := fmt.Sprintf("parallelism %d", b.Parallelism)
	if len(b.Commits) > 0 {
		text += ", commits " + strings.Join(groupIDs(b.Commits), ", ")
	}
	return text
}

func (b *Bolt) describeWork() []string {
	if len(b.Operations) == 0 {
		return []string{"passes tuples on"}
	}
	return b.Operations
}

func groupIDs(groups []*BatchGroup) []string {
	ids := []string{}
	for _, g := range groups {
		ids = append(ids, g.ID)
	}
	return ids
}

func (g *BatchGroup) spoutIDs() []string {
	ids := []string{}
	for _, s := range g.Spouts {
		ids = append(ids, s.ID)
	}
	return ids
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
