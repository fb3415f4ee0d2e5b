package topology

import (
	"encoding/json"
	"io"
)

type planJSON struct {
	Name   string      `json:"name"`
	Groups []groupJSON `json:"batch_groups"`
	Spouts []spoutJSON `json:"spouts"`
	Bolts  []boltJSON  `json:"bolts"`
}

type groupJSON struct {
	ID     string    `json:"id"`
	Kind   GroupKind `json:"kind"`
	Spouts []string  `json:"spouts"`
}

type spoutJSON struct {
	ID          string    `json:"id"`
	Name        string    `json:"name"`
	Kind        SpoutKind `json:"kind"`
	Executor    string    `json:"executor"`
	Stream      string    `json:"stream"`
	Parallelism int       `json:"parallelism"`
	Group       string    `json:"batch_group"`
}

type boltJSON struct {
	ID          string      `json:"id"`
	Parallelism int         `json:"parallelism"`
	Commits     []string    `json:"commits"`
	Inputs      []inputJSON `json:"inputs"`
	Operations  []string    `json:"operations"`
}

type inputJSON struct {
	From     string   `json:"from"`
	Stream   string   `json:"stream"`
	Grouping Grouping `json:"grouping"`
	Fields   []string `json:"fields,omitempty"`
	Group    string   `json:"batch_group"`
}

func (p *Plan) renderJSON(w io.Writer) error {
	out := planJSON{Name: p.Name, Groups: []groupJSON{}, Spouts: []spoutJSON{}, Bolts: []boltJSON{}}
	for _, g := range p.Groups {
		out.Groups = append(out.Groups, groupJSON{g.ID, g.Kind, g.spoutIDs()})
	}
	for _, s := range p.Spouts {
		out.Spouts = append(out.Spouts, spoutJSON{s.ID, s.Name, s.Kind, s.Kind.executor(), s.Stream, s.Parallelism, s.Group.ID})
	}
	for _, b := range p.Bolts {
		inputs := []inputJSON{}
		for _, in := range b.Inputs {
			inputs = append(inputs, inputJSON{in.From, in.Stream, in.Grouping, in.Fields, in.Group.ID})
		}
		out.Bolts = append(out.Bolts, boltJSON{b.ID, b.Parallelism, groupIDs(b.Commits), inputs, b.Operations})
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(out)
}
