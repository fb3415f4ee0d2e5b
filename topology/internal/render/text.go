package render

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

func (p *Plan) renderText(b *bytes.Buffer) error {
	w := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		for i := range cells {
			cells[i] = oneLine(cells[i])
		}
		_, _ = fmt.Fprintln(w, strings.Join(cells, "\t")) // Flush reports a failure
	}
	row("topology " + p.Name)

	members := map[string][]string{}
	for _, bolt := range p.Bolts {
		for _, g := range bolt.Groups {
			members[g] = append(members[g], bolt.ID)
		}
	}
	row()
	row("BATCH GROUP", "KIND", "MEMBERS")
	for _, g := range p.Groups {
		row(g.ID, g.Kind, strings.Join(slices.Concat(g.Spouts, members[g.ID]), " "))
	}

	row()
	row("SPOUT", "NAME", "GROUP", "STREAM", "PARALLELISM", "EXECUTOR")
	for _, s := range p.Spouts {
		row(s.ID, s.Name, s.Group, s.Stream, fmt.Sprint(s.Parallelism), s.describe())
	}

	for _, bolt := range p.Bolts {
		row()
		row(bolt.ID + "  " + bolt.describeTasks())
		for _, in := range bolt.Inputs {
			row("  from "+in.From, in.Stream, in.Group, in.describe())
		}
		for _, operation := range bolt.describeWork() {
			row("  - " + operation)
		}
	}
	return w.Flush()
}
