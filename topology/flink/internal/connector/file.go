package connector

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"tridentctl/plugins/config"
	"tridentctl/plugins/file/compression"
	"tridentctl/plugins/format"
	"tridentctl/plugins/objectstore"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/flink/internal/record"
	"tridentctl/topology/flink/internal/regex"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/script"
)

const globSigns = `*?[{\`

// absolute names a file for the cluster, which has its own working folder.
func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}

// WholePath is the absolute path or the URL that a key names.
func WholePath(path config.Value) string {
	if objectstore.IsURL(path.Text()) {
		return path.Text()
	}
	return absolute(path.Path())
}

// useFiles makes a table of a file or a folder, which is named as wholePath does.
func useFiles(t *script.Table, whole string, at config.Value) {
	t.Set("connector", "filesystem")
	if objectstore.IsURL(whole) {
		report.Note(at, "give the cluster the plugin flink-s3-fs-hadoop, and its `s3.` settings", "Flink reaches object storage with its own credentials and endpoint")
		t.Set("path", whole)
	} else {
		t.Set("path", "file://"+whole)
	}
}

// fileSpout returns how a file spout is read, and whether that is from several files.
func (s Sources) fileSpout(def config.Value, schema tuple.Schema) (in *record.Input, several bool) {
	if v := def.Get("follow"); v.Bool() {
		report.Refuse(v, "send the lines to Kafka, and read that", "Flink reads a file once, and cannot follow it")
	}
	if v := def.Get("start"); v.Text() == "latest" {
		report.Refuse(v, "remove it", "Flink reads files from their start")
	}
	paths := def.Get("path").Items()
	if len(paths) > 1 {
		report.Refuse(paths[1], "write one glob, or merge a spout for each path", "Flink takes one path")
	}
	folder, glob := splitGlob(paths[0])
	if in = s.ReadFiles(def, paths[0], schema, folder, glob); in.HasChanges() && glob != "" {
		report.Refuse(paths[0], "join the files into one, or send the events to Kafka", "Flink reads several files in no order, and change events need one")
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
		return WholePath(path), ""
	case isURL:
		return written[:start-1], written[start:]
	case filepath.IsAbs(written):
		return filepath.Clean(written[:start]), written[start:]
	}
	return absolute(filepath.Join(path.Dir(), written[:start])), written[start:]
}

// pathOnFlink is the part of a whole path that Flink matches and shows: of an object, what follows its bucket.
func pathOnFlink(whole string) string {
	if u, err := objectstore.Parse(whole); objectstore.IsURL(whole) && err == nil {
		return "/" + u.Key
	}
	return whole
}

// ReadFiles reads a file, or the files in a folder that match a glob.
func (s Sources) ReadFiles(def, path config.Value, schema tuple.Schema, literal, glob string) *record.Input {
	in, kind := record.New(def, schema, "", s.SkipsBad), format.InputName(def, path.Text())
	useFiles(in.Table, literal, path)
	if glob != "" {
		pattern := regexp.QuoteMeta(strings.TrimSuffix(pathOnFlink(literal), "/")+"/") + regex.OfGlob(glob)
		if _, err := regexp.Compile(pattern); err != nil {
			report.Refuse(path, "use only *, ** and ?", "this glob has no translation to Flink")
		} else {
			in.Set("source.path.regex-pattern", regex.Java(pattern))
		}
	}
	isCSV := kind == "csv" || kind == "tsv"
	needsFiles := kind == "parquet" || kind == "avro" || isCSV && def.Get("header").Bool()
	files, err := s.listFiles(literal, glob, isCSV && needsFiles)
	if err != nil && needsFiles {
		report.Refuse(path, record.FilesAtHand, "%v", err)
	}
	checkFiles(def, path, literal, glob, files)
	readPaths(in, path, literal, glob, files)
	unseen := !s.IsOnlyChecked() && (files == nil || s.Files == nil)
	if err := in.ReadFiles(kind, files, unseen); err != nil {
		report.Refuse(path, record.FilesAtHand, "%v", err)
	}
	return in
}

// listFiles returns none if the job is only checked.
func (s Sources) listFiles(literal, glob string, headersWillDo bool) ([]record.File, error) {
	list := s.Files
	if list == nil && headersWillDo {
		list = s.Headers
	}
	if list == nil && !s.IsOnlyChecked() {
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

// checkFiles refuses files that the two engines would not both read, whole.
func checkFiles(def, path config.Value, literal, glob string, files []record.File) {
	names := []string{path.Text()}
	for _, f := range files {
		names = append(names, f.Path)
	}
	for _, name := range names {
		// Of a bzip2 file Flink reads only the first stream, and its distribution has no xz.
		if kind := compression.Of(name); kind == compression.Bzip2 || kind == compression.XZ || !strings.HasSuffix(name, string(kind)) {
			report.Refuse(path, "compress it as .gz or .zst", "Flink cannot decompress %s", name)
			return
		}
	}
	settle := def.Get("settle")
	for _, f := range files {
		below := "/" + filepath.Base(literal) + strings.TrimPrefix(f.Path, literal)
		switch {
		case strings.Contains(below, "/.") || strings.Contains(below, "/_"):
			report.Refuse(path, "rename it, or leave it out of the glob", "Flink would pass over %s, as it does each name that starts with . or _", f.Path)
		case glob != "" && strings.HasSuffix(f.Path, "~"):
			report.Refuse(path, "remove it, or leave it out of the glob", "Flink would read the backup %s", f.Path)
		case settle.Duration() > 0 && time.Since(f.Modified) < settle.Duration():
			report.Refuse(settle, "try again once it has, or move it away", "Flink reads all the files that it finds, and %s has not settled", f.Path)
		default:
			continue
		}
		return
	}
}
