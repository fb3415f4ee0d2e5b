package connector

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/objectstore"
	"tridentctl/topology/flink/internal/record"
	"tridentctl/topology/flink/internal/regex"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

// readPaths gives fields what a file's path holds: the path itself, and the values in the names of its folders.
func readPaths(in *record.Input, path config.Value, literal, glob string, files []record.File) {
	var column string
	whole := func() string {
		if column == "" {
			column = in.Column("file_path", "STRING METADATA FROM 'file.path'")
		}
		return column
	}
	written := func() string {
		if glob == "" {
			return sql.Cast(sql.Text(cleanPath(path.Text())), "STRING")
		}
		start := len([]rune(strings.TrimSuffix(pathOnFlink(literal), "/"))) + len("/") + 1
		return fmt.Sprintf("(%s || SUBSTRING(%s FROM %d))", sql.Text(strings.TrimSuffix(cleanPath(path.Text()), glob)), whole(), start)
	}
	if in.SkipsBad {
		in.Place = written()
	}
	for i := range in.Schema {
		switch meta := in.Field(i).Get("meta"); {
		case meta.Text() == "path":
			in.Values[i] = written()
		case meta.IsSet():
			report.Refuse(meta, "put it in the record", "Flink does not know a record's %s", meta.Text())
		}
	}
	in.Folders = map[int]string{}
	for i, source := range in.InOrder {
		if slices.ContainsFunc(files, func(f record.File) bool { return hasFolder(f.Path, source) }) {
			escaped := "NULLIF(" + sql.AllMatches(whole(), `.*/`+escapable(source)+`=([^/]*)/`, 1) + "[1], " + sql.Text(hiveNil) + ")"
			in.Folders[i] = in.Once("folder", fmt.Sprintf("COALESCE(URL_DECODE(REPLACE(%s, '+', '%%2B')), %[1]s)", escaped))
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
			pattern.WriteString(regex.Rune(r))
		} else {
			fmt.Fprintf(&pattern, "(?:%s|(?i:%s))", regex.Rune(r), strings.ReplaceAll(fmt.Sprintf(" % X", plain), " ", "%"))
		}
	}
	return pattern.String()
}
