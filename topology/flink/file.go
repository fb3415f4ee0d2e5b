package flink

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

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

// wholePath is the absolute path or the URL that a key names.
func wholePath(path config.Value) string {
	if objectstore.IsURL(path.Text()) {
		return path.Text()
	}
	return absolute(path.Path())
}

// useFiles makes a table of a file or a folder, which is named as wholePath does.
func (t *table) useFiles(whole string, at config.Value) {
	t.set("connector", "filesystem")
	if objectstore.IsURL(whole) {
		note(at, "give the cluster the plugin flink-s3-fs-hadoop, and its `s3.` settings", "Flink reaches object storage with its own credentials and endpoint")
		t.set("path", whole)
	} else {
		t.set("path", "file://"+whole)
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
	paths := def.Get("path").Items()
	if len(paths) > 1 {
		refuse(paths[1], "write one glob, or merge a spout for each path", "Flink takes one path")
	}
	folder, glob := splitGlob(paths[0])
	if in = w.readFiles(def, paths[0], schema, folder, glob); in.changes != nil && glob != "" {
		refuse(paths[0], "join the files into one, or send the events to Kafka", "Flink reads several files in no order, and change events need one")
	}
	return in, glob != ""
}

// splitGlob returns a path's literal start, and the glob that follows it.
func splitGlob(path config.Value) (literal, glob string) {
	written, isURL := path.Text(), objectstore.IsURL(path.Text())
	if !isURL {
		written = filepath.Clean(written)
	}
	sign := strings.IndexAny(written, globSigns)
	start := strings.LastIndex(written[:max(sign, 0)], "/") + 1
	switch {
	case sign < 0:
		return wholePath(path), ""
	case isURL:
		return written[:start-1], written[start:]
	case filepath.IsAbs(written):
		return filepath.Clean(written[:start]), written[start:]
	}
	return absolute(filepath.Join(path.Dir(), written[:start])), written[start:]
}

// globPart finds the parts of a glob. Only as a whole name is ** more than *.
var globPart = regexp.MustCompile(`(?s)[^/*?[{},\\]\*\*|\*\*/|\*\*$|\[[^\]]+\]|\\.|.`)

// globPattern is a regular expression that matches what a glob does.
func globPattern(glob string) string {
	depth := 0 // of braces
	return globPart.ReplaceAllStringFunc(glob, func(part string) string {
		switch wild := map[string]string{"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}[part]; {
		case wild != "":
			return wild
		case strings.HasSuffix(part, "**"):
			return regexp.QuoteMeta(strings.TrimSuffix(part, "**")) + "[^/]*"
		case part == "{":
			depth++
			return "("
		case part == "}" && depth > 0:
			depth--
			return ")"
		case part == "," && depth > 0:
			return "|"
		case strings.HasPrefix(part, "[!"), strings.HasPrefix(part, "[^"):
			return "[^" + part[2:len(part)-1] + "/]"
		case len(part) > 1 && part[0] == '[':
			return part
		}
		return regexp.QuoteMeta(strings.TrimPrefix(part, `\`))
	})
}

// pathOnFlink is the part of a whole path that Flink matches and shows: of an object, what follows its bucket.
func pathOnFlink(whole string) string {
	if u, err := objectstore.Parse(whole); objectstore.IsURL(whole) && err == nil {
		return "/" + u.Key
	}
	return whole
}

// readFiles reads a file, or the files in a folder that match a glob.
func (w *writer) readFiles(def, path config.Value, schema tuple.Schema, literal, glob string) *input {
	in, kind := w.newInput(def, schema, ""), format.InputName(def, path.Text())
	in.useFiles(literal, path)
	if glob != "" {
		pattern := regexp.QuoteMeta(strings.TrimSuffix(pathOnFlink(literal), "/")+"/") + globPattern(glob)
		if _, err := regexp.Compile(pattern); err != nil {
			refuse(path, "use only *, ** and ?", "this glob has no translation to Flink")
		} else {
			in.set("source.path.regex-pattern", javaPattern(pattern))
		}
	}
	isCSV := kind == "csv" || kind == "tsv"
	needsFiles := kind == "parquet" || kind == "avro" || isCSV && def.Get("header").Bool()
	files, err := w.listFiles(literal, glob, isCSV && needsFiles)
	if err != nil && needsFiles {
		refuse(path, filesAtHand, "%v", err)
	}
	checkFiles(def, path, literal, glob, files)
	in.readPaths(path, literal, glob, files)
	switch {
	case kind == "parquet" || kind == "avro":
		err = in.readStoredFiles(kind, files)
	case isCSV:
		err = w.readCSVFiles(in, kind, files)
	case kind == "jsonl" && !def.Get("envelope").IsSet() && slices.ContainsFunc(files, startsIrregularly):
		in.readJSONText()
		return in
	default:
		in.readAs(kind)
		return in
	}
	if err != nil {
		refuse(path, filesAtHand, "%v", err)
	}
	return in
}

const filesAtHand = "Flink must be told the columns, so each file must be at hand and have the same ones"

func (w *writer) isOnlyChecked() bool { return w.options.Files == nil && w.options.Headers == nil }

// listFiles returns none if the job is only checked.
func (w *writer) listFiles(literal, glob string, headersWillDo bool) ([]File, error) {
	list := w.options.Files
	if list == nil && w.options.Headers != nil && headersWillDo {
		list = w.options.Headers.files
	}
	if list == nil && !w.isOnlyChecked() {
		return nil, errors.New("only the headers of CSV files can be read")
	}
	if list == nil {
		return nil, nil
	}
	files, err := list(literal, glob)
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("no file matches %s/%s", literal, glob)
	}
	return files, err
}

func (w *writer) readCSVFiles(in *input, kind string, files []File) error {
	l, err := in.survey(files, kind)
	if wasRead := files != nil && w.options.Files != nil; !wasRead && !w.isOnlyChecked() && in.hasQuotes() && in.needsLines(l) == "" {
		l.spansLines = "a file" // for all that is known
	}
	if err == nil {
		in.readCells(l)
	}
	return err
}

// checkFiles refuses files that the two engines would not both read, whole.
func checkFiles(def, path config.Value, literal, glob string, files []File) {
	names := []string{path.Text()}
	for _, f := range files {
		names = append(names, f.Path)
	}
	for _, name := range names {
		// Of a bzip2 file Flink reads only the first stream, and its distribution has no xz.
		if kind := compression.Of(name); kind == compression.Bzip2 || kind == compression.XZ || !strings.HasSuffix(name, string(kind)) {
			refuse(path, "compress it as .gz or .zst", "Flink cannot decompress %s", name)
			return
		}
	}
	settle := def.Get("settle")
	for _, f := range files {
		below := "/" + filepath.Base(literal) + strings.TrimPrefix(f.Path, literal)
		switch {
		case strings.Contains(below, "/.") || strings.Contains(below, "/_"):
			refuse(path, "rename it, or leave it out of the glob", "Flink would pass over %s, as it does each name that starts with . or _", f.Path)
		case glob != "" && strings.HasSuffix(f.Path, "~"):
			refuse(path, "remove it, or leave it out of the glob", "Flink would read the backup %s", f.Path)
		case settle.Duration() > 0 && time.Since(f.Modified) < settle.Duration():
			refuse(settle, "try again once it has, or move it away", "Flink reads all the files that it finds, and %s has not settled", f.Path)
		default:
			continue
		}
		return
	}
}

// readPaths gives fields what a file's path holds: the path itself, and the values in the names of its folders.
func (in *input) readPaths(path config.Value, literal, glob string, files []File) {
	var column string
	whole := func() string {
		if column == "" {
			column = in.column("file_path", "STRING METADATA FROM 'file.path'")
		}
		return column
	}
	written := func() string {
		if glob == "" {
			return cast(text(cleanPath(path.Text())), "STRING")
		}
		start := len([]rune(strings.TrimSuffix(pathOnFlink(literal), "/"))) + len("/") + 1
		return fmt.Sprintf("(%s || SUBSTRING(%s FROM %d))", text(strings.TrimSuffix(cleanPath(path.Text()), glob)), whole(), start)
	}
	if in.skipsBad {
		in.place = written()
	}
	for i := range in.schema {
		switch meta := in.field(i).Get("meta"); {
		case meta.Text() == "path":
			in.values[i] = written()
		case meta.IsSet():
			refuse(meta, "put it in the record", "Flink does not know a record's %s", meta.Text())
		}
	}
	in.folders = map[int]string{}
	for i, source := range in.inOrder {
		if slices.ContainsFunc(files, func(f File) bool { return hasFolder(f.Path, source) }) {
			escaped := "NULLIF(" + allMatches(whole(), `.*/`+escapable(source)+`=([^/]*)/`, 1) + "[1], " + text(hiveNil) + ")"
			in.folders[i] = in.once("folder", fmt.Sprintf("COALESCE(URL_DECODE(REPLACE(%s, '+', '%%2B')), %[1]s)", escaped))
		}
	}
}

func cleanPath(written string) string {
	if objectstore.IsURL(written) {
		return written
	}
	return filepath.Clean(written)
}

func hasFolder(path, source string) bool {
	return slices.ContainsFunc(strings.Split(filepath.Dir(path), "/"), func(folder string) bool {
		key, _, isPair := strings.Cut(folder, "=")
		name, _ := url.PathUnescape(key)
		return isPair && name == source
	})
}

// escapable matches a name, each of whose signs may be escaped as in a URL.
func escapable(name string) string {
	var pattern strings.Builder
	for _, r := range name {
		if plain := string(r); url.QueryEscape(plain) == plain {
			pattern.WriteString(patternRune(r))
		} else {
			fmt.Fprintf(&pattern, "(?:%s|(?i:%s))", patternRune(r), strings.ReplaceAll(fmt.Sprintf(" % X", plain), " ", "%"))
		}
	}
	return pattern.String()
}
