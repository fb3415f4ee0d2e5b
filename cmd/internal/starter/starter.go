// Package starter makes the files of a new project.
package starter

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"tridentctl/cmd/internal/infer"
)

// The files that every project has.
const (
	TopologyFile = "topology.yaml"
	TestFile     = "topology_test.yaml"
	SchemaFile   = "topology.schema.json"
)

//go:embed templates
var templates embed.FS

// File is one file of a project.
type File struct {
	Name    string // within the project's folder
	Content []byte
}

// Project is a topology with its test.
type Project struct {
	Files []File
	State string // the one that holds the results
}

// WordCount returns a project that brings its own data.
func WordCount() (Project, error) {
	project := Project{State: "counts"}
	for _, name := range []string{TopologyFile, TestFile, "data/sentences.txt"} {
		content, err := fs.ReadFile(templates, "templates/wordcount/"+name)
		if err != nil {
			return project, err
		}
		project.Files = append(project.Files, File{name, content})
	}
	return project, nil
}

var globCharacters = regexp.MustCompile(`[*?\[\]{}\\]`)

// Totals returns a project that adds up a user's file, whose path is as the topology is to name it.
func Totals(path string, isGlob bool, layout *infer.Layout) (Project, error) {
	name := cmp.Or(infer.Name(filepath.Base(path)), "data")
	if !isGlob {
		path = globCharacters.ReplaceAllString(path, `\$0`)
	}
	t := totals{
		Name: name, Spout: "records", SchemaFile: SchemaFile, Path: path, Layout: layout,
		Label:  firstField(layout, func(f infer.Field) bool { return f.Label }, func(f infer.Field) bool { return f.Type == "string" }),
		Amount: firstField(layout, func(f infer.Field) bool { return f.Amount }),
	}
	t.Count, t.Total = t.besideLabel("rows"), t.besideLabel("total_"+t.Amount)
	project := Project{State: "totals"}
	parsed, err := template.New("").Funcs(template.FuncMap{"quote": infer.Quote}).ParseFS(templates, "templates/*.tmpl")
	if err != nil {
		return project, err
	}
	for _, name := range []string{TopologyFile, TestFile} {
		var content bytes.Buffer
		if err := parsed.ExecuteTemplate(&content, name+".tmpl", t); err != nil {
			return project, err
		}
		project.Files = append(project.Files, File{name, content.Bytes()})
	}
	return project, nil
}

// totals fills the templates.
type totals struct {
	Name, Spout, Path, SchemaFile string
	Layout                        *infer.Layout
	Label, Amount                 string // the fields to group by and to add up; either may be ""
	Count, Total                  string // the results
}

// firstField returns the first field that passes a test, trying each test in turn.
func firstField(layout *infer.Layout, tests ...func(infer.Field) bool) string {
	for _, test := range tests {
		if i := slices.IndexFunc(layout.Fields, test); i >= 0 {
			return layout.Fields[i].Name
		}
	}
	return ""
}

func (t totals) besideLabel(name string) string {
	if name == t.Label {
		return name + "_"
	}
	return name
}

// Row returns an input row for the test.
func (t totals) Row(label string, amount int) string {
	return row(t.Label, label, t.Amount, fmt.Sprint(amount))
}

// Result returns a row of the state.
func (t totals) Result(label string, count, total int) string {
	if t.Amount == "" {
		return row(t.Label, label, t.Count, fmt.Sprint(count))
	}
	return row(t.Label, label, t.Count, fmt.Sprint(count), t.Total, fmt.Sprint(total))
}

// row writes pairs of name and value as a YAML map, without those that have no name.
func row(pairs ...string) string {
	var entries []string
	for pair := range slices.Chunk(pairs, 2) {
		if pair[0] != "" {
			entries = append(entries, infer.Quote(pair[0])+": "+pair[1])
		}
	}
	return "{" + strings.Join(entries, ", ") + "}"
}
