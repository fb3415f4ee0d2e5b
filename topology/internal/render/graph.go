package render

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
)

// box is a spout or a bolt in a drawing. Its id is made up, since a bolt's own id
// holds names that the user chose.
type box struct {
	id      string
	lines   []string
	isSpout bool
	commits bool
}

// tallestBox is in lines. The text and JSON views list every operation.
const tallestBox = 30

type arrow struct{ from, to, label string }

// drawing is what the DOT and Mermaid views both show.
type drawing struct {
	frames map[string][]box // by batch group; under "", the bolts that serve several
	arrows []arrow
}

func (p *Plan) draw() drawing {
	d := drawing{frames: map[string][]box{}}
	ids := map[string]string{}
	for _, s := range p.Spouts {
		ids[s.ID] = s.ID
		lines := []string{s.ID + ": " + s.Name, s.describe(), fmt.Sprintf("parallelism %d", s.Parallelism)}
		d.frames[s.Group] = append(d.frames[s.Group], box{id: s.ID, lines: lines, isSpout: true})
	}
	for i, b := range p.Bolts {
		ids[b.ID] = fmt.Sprintf("bolt%d", i)
		var frame string
		title := b.ID + " (" + strings.Join(b.Groups, ", ") + ")"
		if len(b.Groups) == 1 {
			frame, title = b.Groups[0], b.ID
		}
		lines := append([]string{title, b.describeTasks()}, b.describeWork()...)
		if len(lines) > tallestBox {
			lines = append(lines[:tallestBox-1], fmt.Sprintf("and %d more", len(lines)-tallestBox+1))
		}
		d.frames[frame] = append(d.frames[frame], box{id: ids[b.ID], lines: lines, commits: len(b.Commits) > 0})
	}
	for _, b := range p.Bolts {
		for _, in := range b.Inputs {
			d.arrows = append(d.arrows, arrow{ids[in.From], ids[b.ID], in.Stream + " " + in.describe()})
		}
	}
	return d
}

var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

func dotText(text string) string { return dotEscapes.Replace(oneLine(text)) }

func (p *Plan) renderDOT(b *bytes.Buffer) {
	d := p.draw()
	fmt.Fprintf(b, "digraph topology {\n  label=\"%s\"; labelloc=t; newrank=true; fontname=Helvetica\n", dotText(p.Name))
	b.WriteString("  node [shape=box, style=filled, fillcolor=white, fontname=Helvetica, fontsize=11]\n  edge [fontname=Helvetica, fontsize=10]\n")
	for _, g := range p.Groups {
		if len(d.frames[g.ID]) > 0 {
			fmt.Fprintf(b, "  subgraph cluster_%s {\n    label=\"%[1]s (%s)\"; labeljust=l; style=rounded; color=gray60\n", g.ID, g.Kind)
			writeDOTBoxes(b, "    ", d.frames[g.ID])
			b.WriteString("  }\n")
		}
	}
	writeDOTBoxes(b, "  ", d.frames[""])
	for _, a := range d.arrows {
		fmt.Fprintf(b, "  %s -> %s [label=\" %s\"]\n", a.from, a.to, dotText(a.label))
	}
	b.WriteString("}\n")
}

func writeDOTBoxes(b *bytes.Buffer, indent string, boxes []box) {
	for _, x := range boxes {
		fmt.Fprintf(b, "%s%s [label=\"", indent, x.id)
		for _, line := range x.lines {
			b.WriteString(dotText(line) + `\l`)
		}
		b.WriteString(`"`)
		if x.isSpout {
			b.WriteString(`, style="filled,rounded", fillcolor=lightcyan`)
		} else if x.commits {
			b.WriteString(", fillcolor=lightyellow")
		}
		b.WriteString("]\n")
	}
}

// mermaidText writes as entity codes whatever Mermaid, Markdown or HTML might act on.
func mermaidText(text string) string {
	var b strings.Builder
	runes := []rune(" " + oneLine(text) + " ")
	for i := 1; i < len(runes)-1; i++ {
		before, r, after := runes[i-1], runes[i], runes[i+1]
		inert := r == '_' && isAlphanumeric(before) && isAlphanumeric(after) || r == ':' && after == ' '
		if inert || isAlphanumeric(r) || strings.ContainsRune(" -,()", r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func (p *Plan) renderMermaid(b *bytes.Buffer) {
	d := p.draw()
	b.WriteString("flowchart TD\n  %%{init: {\"flowchart\": {\"wrappingWidth\": 600}}}%%\n")
	for _, g := range p.Groups {
		if len(d.frames[g.ID]) > 0 {
			fmt.Fprintf(b, "  subgraph %s [\"%[1]s (%s)\"]\n", g.ID, g.Kind)
			writeMermaidBoxes(b, "    ", d.frames[g.ID])
			b.WriteString("  end\n")
		}
	}
	writeMermaidBoxes(b, "  ", d.frames[""])
	for _, a := range d.arrows {
		fmt.Fprintf(b, "  %s -->|\"%s\"| %s\n", a.from, mermaidText(a.label), a.to)
	}
}

func writeMermaidBoxes(b *bytes.Buffer, indent string, boxes []box) {
	for _, x := range boxes {
		lines := make([]string, len(x.lines))
		for i, line := range x.lines {
			lines[i] = mermaidText(line)
		}
		shape := `["` + strings.Join(lines, "<br>") + `"]`
		if x.isSpout {
			shape = "(" + shape + ")"
		}
		b.WriteString(indent + x.id + shape + "\n")
	}
}
