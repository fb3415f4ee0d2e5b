package flink

import (
	"encoding/csv"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/file/compression"
	"tridentctl/plugins/format"
	"tridentctl/plugins/objectstore"
	"tridentctl/plugins/tuple"
)

const globSigns = `*?[{\`

// absolute names a file for the cluster, which has its own working folder.
func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}

func refuseObjects(path config.Value) {
	if objectstore.IsURL(path.Text()) {
		refuse(path, "use a folder that the cluster can reach", "object storage is not translated to Flink")
	}
}

// fileSpout returns how a file spout is read, and whether that is from several files.
func (w *writer) fileSpout(def config.Value, schema tuple.Schema) (in *input, several bool) {
	if v := def.Get("follow"); v.Bool() {
		refuse(v, "send the lines to Kafka, and read that", "Flink reads a file once, and cannot follow it")
	}
	if v := def.Get("start"); v.Text() == "latest" {
		refuse(v, "remove it", "Flink reads files from their start")
	}
	if v := def.Get("settle"); v.Duration() > 0 {
		refuse(v, "move files into place once they are whole", "Flink reads all the files that it finds")
	}
	paths := def.Get("path").Items()
	if len(paths) > 1 {
		refuse(paths[1], "write one glob, or merge a spout for each path", "Flink takes one path")
	}
	folder, glob := splitGlob(paths[0])
	if strings.ContainsAny(glob, `[{\`) {
		refuse(paths[0], "use only *, ** and ?", "this glob has no translation to Flink")
	}
	return w.readFiles(def, paths[0], schema, folder, glob), glob != ""
}

// splitGlob returns a path's literal start, and the glob that follows it.
func splitGlob(path config.Value) (literal, glob string) {
	written := filepath.Clean(path.Text())
	sign := strings.IndexAny(written, globSigns)
	if sign < 0 {
		return absolute(path.Path()), ""
	}
	start := strings.LastIndex(written[:sign], "/") + 1
	if filepath.IsAbs(written) {
		return filepath.Clean(written[:start]), written[start:]
	}
	return absolute(filepath.Join(path.Dir(), written[:start])), written[start:]
}

// readFiles reads a file, or the files in a folder that match a glob.
func (w *writer) readFiles(def, path config.Value, schema tuple.Schema, literal, glob string) *input {
	refuseObjects(path)
	in := newInput(def, schema)
	in.set("connector", "filesystem")
	in.set("path", "file://"+literal)
	if glob != "" {
		wild := strings.NewReplacer(`\*\*/`, "(.*/)?", `\*\*`, ".*", `\*`, "[^/]*", `\?`, "[^/]")
		in.set("source.path.regex-pattern", javaPattern(regexp.QuoteMeta(strings.TrimSuffix(literal, "/")+"/")+wild.Replace(regexp.QuoteMeta(glob))))
	}
	if compression.Of(path.Text()) != compression.None {
		refuse(path, "decompress the files first", "compressed files are not translated to Flink")
	}
	for i := range schema {
		refuseKey(in.field(i), "meta", "put it in the record", "Flink does not know a record's path or offset as it is here")
	}
	switch kind := format.InputName(def, path.Text()); {
	case kind == "jsonl":
		in.readJSON("")
	case kind != "csv" && kind != "tsv":
		in.readText(kind, "")
	case !def.Get("header").Bool() || w.headers == nil:
		in.readCells("", delimiterOf(def, kind), nil, nil)
	default:
		if err := in.readByHeading(w.headers, kind, literal, glob); err != nil {
			refuse(path, "Flink finds columns by place, so each file must be at hand and start with the same header", "%v", err)
		}
	}
	return in
}

func (in *input) readByHeading(headers Headers, kind, literal, glob string) error {
	lines, err := headers(literal, glob)
	if err != nil {
		return err
	}
	files := slices.Sorted(maps.Keys(lines))
	if len(files) == 0 {
		return fmt.Errorf("no file matches %s", filepath.Join(literal, glob))
	}
	if i := slices.IndexFunc(files, func(file string) bool { return lines[file] != lines[files[0]] }); i >= 0 {
		return fmt.Errorf("%s and %s start with different lines", files[0], files[i])
	}
	delimiters := []string{delimiterOf(in.def, kind)}
	if !in.def.Get("delimiter").IsSet() {
		delimiters = append(delimiters, ",", ";", "\t", "|")
	}
	for _, delimiter := range delimiters {
		reader := csv.NewReader(strings.NewReader(lines[files[0]]))
		reader.Comma, reader.LazyQuotes = rune(delimiter[0]), true
		headings, _ := reader.Read() // a line that is no row has no headings
		places := map[int]int{}
		for i, heading := range in.inOrder {
			if place, err := format.FindHeading(headings, heading); err == nil {
				places[i] = place
			}
		}
		if len(places) == len(in.sources()) {
			in.readCells("", delimiter, headings, places)
			return nil
		}
	}
	return fmt.Errorf("the first line of %s does not have each field's heading once", files[0])
}
