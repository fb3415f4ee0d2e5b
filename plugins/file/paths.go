package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/file/compression"
	"tridentctl/plugins/file/internal/disk"
	"tridentctl/plugins/file/internal/glob"
	"tridentctl/plugins/file/internal/identity"
	"tridentctl/plugins/file/internal/sink"
	"tridentctl/plugins/format"
	"tridentctl/plugins/objectstore"
)

var (
	urlScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://`)
	// template matches {name}, {{...}}, $NAME, $(command) and strftime's year or month and day.
	template = regexp.MustCompile(`\{\{[^/]*\}\}|\{[A-Za-z_][\w.:%|+ -]*\}|\$[A-Z_]{2,}\b|\$\([^/]*\)|%Y|%m[-_/.]?%d`)

	// binaryFormats and otherArchives name, by extension, what is neither read nor written.
	binaryFormats = map[string]string{
		".avro": "Avro", ".orc": "ORC", ".arrow": "Arrow", ".feather": "Arrow",
		".xlsx": "Excel", ".xls": "Excel", ".ods": "OpenDocument", ".pdf": "PDF", ".sqlite": "SQLite", ".sqlite3": "SQLite",
		".duckdb": "DuckDB", ".msgpack": "MessagePack", ".bson": "BSON", ".cbor": "CBOR",
	}
	otherArchives = map[string]string{
		".zip": "zip", ".tar": "tar", ".tgz": "tar", ".7z": "7-Zip", ".rar": "RAR", ".lz4": "LZ4", ".lzma": "LZMA", ".lzo": "LZO",
		".snappy": "Snappy", ".gzip": "gzip", ".zstd": "Zstandard", ".bzip2": "bzip2", ".deflate": "Deflate",
	}
	// textFormats can be read as lines, and written as lines by a topology that does the formatting.
	textFormats = map[string]string{".xml": "XML", ".html": "HTML", ".yaml": "YAML", ".yml": "YAML", ".toml": "TOML", ".sql": "SQL"}
)

func extensionOf(path string) string { return strings.ToLower(filepath.Ext(compression.Trim(path))) }

// reportPath gives an error, or only a note if there is a sign that the path is meant as it is taken.
func reportPath(path config.Value, mayBeMeant bool, hint, message string, args ...any) {
	d := config.Diagnostic{Rule: "path", Message: fmt.Sprintf(message, args...), Hint: hint}
	if mayBeMeant {
		d.Severity = config.Note
	}
	path.Report(d)
}

// checkExpansion reports a path that looks as if something would expand it, and whether it did so.
// isLiteral tells whether the first n bytes of the path name something that exists.
func checkExpansion(path config.Value, isLiteral func(n int) bool) bool {
	text := path.Text()
	switch at := template.FindStringIndex(text); {
	case urlScheme.MatchString(text) && !objectstore.IsURL(text):
		reportPath(path, false, "write a local path or s3://BUCKET/KEY; to mean a folder of that name, put ./ first",
			"%s is a URL scheme, and only local files and s3:// are supported", urlScheme.FindString(text))
	case strings.HasPrefix(text, "~/"):
		reportPath(path, isLiteral(1), "write ${HOME} for the home folder", "~ is taken as the name of a folder")
	case at != nil:
		reportPath(path, isLiteral(at[1]), "only variables are filled in, as in out-${DAY}.csv with --set DAY=2026-01-01; a sink whose path ends in / takes `partition_by`",
			"%s is not filled in, as a path is no template", text[at[0]:at[1]])
	default:
		return false
	}
	return true
}

// checkSinkPath reports a path that asks for what a file sink does not do.
func checkSinkPath(def config.Value) {
	path := def.Get("path")
	if !path.IsSet() || !path.IsValid() {
		return
	}
	text := path.Text()
	isFolder := func(n int) bool {
		rest, _, inFolder := strings.Cut(text[n:], "/")
		_, err := os.Stat(disk.Locate(path.Dir(), text[:n]+rest).Path)
		return inFolder && err == nil
	}
	extension, hasFormat := extensionOf(text), def.Get("format").IsSet()
	switch other := binaryFormats[extension] + textFormats[extension]; {
	case checkExpansion(path, isFolder):
	case objectstore.IsURL(text):
		if _, err := objectstore.Parse(text); err != nil {
			path.Errorf("%v", err)
		} else if !sink.IsFolder(def) {
			reportPath(path, false, "end the path in /, and leave out any `key`, to write parts under that prefix",
				"an object can be neither appended to nor kept as a report")
		}
	case sink.IsFolder(def):
		if status, err := disk.Stat(disk.Locate(path.Dir(), filepath.Clean(text)).Path); err == nil && status.Regular {
			reportPath(path, true, "for a folder of parts, choose another path",
				"%s is a file; only a state that has been appending to it goes on doing so", filepath.Clean(text))
		}
	case compression.Of(text) != compression.None:
		path.Errorf("only a folder of parts is compressed; leave %s out of the name, or end the path in / and set `compression`", filepath.Ext(text))
	case otherArchives[extension] != "":
		reportPath(path, false, "", "a file sink does not compress; leave %s out of the name", filepath.Ext(text))
	case other != "" && !format.IsExtension(def, extension) && (!hasFormat || binaryFormats[extension] != ""):
		reportPath(path, hasFormat, "end the name in .jsonl, .csv or .tsv; to write text under this name all the same, set `format`",
			"a file sink does not write %s", other)
	case strings.Contains(filepath.Base(text), "*"):
		reportPath(path, false, "name the file", "a file sink writes one file, and * is taken as part of its name")
	case strings.HasSuffix(text, "/"):
		reportPath(path, true, "name the file", "a sink with `key` writes one file, not a folder; this one is %s", filepath.Clean(text))
	}
}

// checkInputPath reports a path that asks for what a spout or a table does not do. Such a name
// is only noted if a text file has it.
func checkInputPath(def, path config.Value) {
	if !path.IsSet() || !path.IsValid() {
		return
	}
	p := glob.Pattern{Folder: path.Dir(), Text: filepath.Clean(path.Text())}
	extension := extensionOf(p.Text)
	switch {
	case checkExpansion(path, func(int) bool { return firstMatch(p) != "" }):
	case binaryFormats[extension] != "" && !format.IsExtension(def, extension):
		reportPath(path, mayBeText(def, p), "export it as CSV or JSON lines", "%s files are not read", binaryFormats[extension])
	case otherArchives[extension] != "":
		reportPath(path, mayBeText(def, p), "unpack it; only names that end in .gz, .zst, .bz2 or .xz are decompressed",
			"%s files are not unpacked", extension)
	}
}

// firstMatch returns the path of something that the pattern matches, or "".
func firstMatch(p glob.Pattern) (path string) {
	_ = p.Walk(func(string) {}, func(at disk.Location, _ bool) error { // An error counts as no match.
		if status, err := disk.Stat(at.Path); err != nil || !status.Regular {
			return nil //nolint:nilerr // as does a file that is not there
		}
		path = at.Path
		return io.EOF
	})
	return path
}

// mayBeText goes by the start of a file that matches, or with none, by whether `format` is set.
func mayBeText(def config.Value, p glob.Pattern) bool {
	path := firstMatch(p)
	d, err := disk.Open(path)
	if err != nil {
		return def.Get("format").IsSet()
	}
	defer d.Close()
	r, err := compression.Of(path).Open(io.NewSectionReader(d, 0, 1<<20))
	if err != nil {
		return false
	}
	start, err := io.ReadAll(io.LimitReader(r, identity.WindowBytes))
	isUTF16 := bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff"))
	return errors.Join(err, r.Close(), format.NotText(start)) == nil && (isUTF16 || !bytes.Contains(start, []byte{0}))
}
