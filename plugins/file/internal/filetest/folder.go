// Package filetest has what the tests of the file plugins share.
package filetest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/file/compression"
	"tridentctl/plugins/tuple"
)

// Folder is a topology's folder.
type Folder struct {
	T   testing.TB
	Dir string
}

// NewFolder makes a folder whose name looks like a glob.
func NewFolder(t testing.TB) Folder {
	t.Helper()
	f := Folder{t, filepath.Join(t.TempDir(), "my [a-z]* {jobs}")}
	f.Must(os.Mkdir(f.Dir, 0o777))
	return f
}

// Must fails the test on an error.
func (f Folder) Must(err error) {
	f.T.Helper()
	if err != nil {
		f.T.Fatal(err)
	}
}

// Path returns the path of a name in the folder.
func (f Folder) Path(name string) string { return filepath.Join(f.Dir, name) }

// Put writes to a file that is opened with a flag.
func (f Folder) Put(name, text string, flag int) {
	f.T.Helper()
	f.Must(os.MkdirAll(filepath.Dir(f.Path(name)), 0o777))
	file, err := os.OpenFile(f.Path(name), os.O_WRONLY|os.O_CREATE|flag, 0o666)
	f.Must(err)
	_, err = file.WriteString(text)
	f.Must(errors.Join(err, file.Close()))
}

// Write replaces a file's content, in place.
func (f Folder) Write(name, text string) { f.Put(name, text, os.O_TRUNC) }

// Append adds to a file.
func (f Folder) Append(name, text string) { f.Put(name, text, os.O_APPEND) }

// Rename renames a file.
func (f Folder) Rename(from, to string) { f.Must(os.Rename(f.Path(from), f.Path(to))) }

// Remove removes a file or a folder.
func (f Folder) Remove(name string) { f.Must(os.RemoveAll(f.Path(name))) }

// Copy copies a file.
func (f Folder) Copy(from, to string) { f.Write(to, f.Read(from)) }

// Read returns a file's content.
func (f Folder) Read(name string) string {
	f.T.Helper()
	text, err := os.ReadFile(f.Path(name))
	f.Must(err)
	return string(text)
}

// Age makes a file look last written some time ago.
func (f Folder) Age(name string, by time.Duration) {
	f.Must(os.Chtimes(f.Path(name), time.Time{}, time.Now().Add(-by)))
}

// Parse reads a definition.
func (f Folder) Parse(options []config.Field, yaml string) (config.Value, *config.Document) {
	doc := config.Parse(f.Path("topology.yaml"), []byte(yaml), config.Options{})
	return doc.Root().As(config.Object(options...)), doc
}

// Configure returns the plugin of a valid definition.
func Configure[T any](f Folder, options []config.Field, build func(config.Value) T, yaml string) T {
	f.T.Helper()
	def, doc := f.Parse(options, yaml)
	plugin := build(def)
	if doc.HasErrors() {
		f.T.Fatal(doc.Diagnostics())
	}
	return plugin
}

var zstdEncoder, _ = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))

// Compress compresses text as a name says, with gzip if it says nothing.
func Compress(name, text string) string {
	if compression.Of(name) == compression.Zstandard {
		return string(zstdEncoder.EncodeAll([]byte(text), nil))
	}
	var packed bytes.Buffer
	if compression.Of(name) == compression.XZ {
		w, _ := xz.WriterConfig{DictCap: 4096}.NewWriter(&packed)
		_, _ = w.Write([]byte(text))
		_ = w.Close()
		return packed.String()
	}
	_ = gzipTo(&packed, text)
	return packed.String()
}

func gzipTo(packed *bytes.Buffer, text string) error {
	w, _ := gzip.NewWriterLevel(packed, gzip.StatelessCompression)
	_, err := w.Write([]byte(text))
	return errors.Join(err, w.Close())
}

// Numbered returns lines of a prefix and a number.
func Numbered(prefix string, from, to int) string {
	var b strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&b, "%s %d\n", prefix, i)
	}
	return b.String()
}

// LinesOf splits text into lines.
func LinesOf(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

// Rows collects tuples as their values joined by "|", and bad records as "!" and their error.
type Rows []string

// Emit adds tuples.
func (r *Rows) Emit(chunk *tuple.Chunk) error {
	for row := range chunk.Len {
		var text []byte
		for i, column := range chunk.Columns {
			if i > 0 {
				text = append(text, '|')
			}
			text = column.FormatPlain(text, row)
		}
		*r = append(*r, string(text))
	}
	return nil
}

// Reject adds a bad record.
func (r *Rows) Reject(bad *plugins.BadRecord) error {
	*r = append(*r, "!"+bad.Error())
	return nil
}

// Link makes a symbolic link.
func (f Folder) Link(target, name string) { f.Must(os.Symlink(target, f.Path(name))) }

// Pack replaces a file by an archive of it.
func (f Folder) Pack(from, to string) {
	f.Write(to, Compress(to, f.Read(from)))
	f.Remove(from)
}

// ExpectFile checks a file's content.
func (f Folder) ExpectFile(name, want string) {
	f.T.Helper()
	if got := f.Read(name); got != want {
		f.T.Fatalf("%s holds %q, want %q", name, got, want)
	}
}

// ExpectError checks that an error has some words.
func (f Folder) ExpectError(err error, want string) {
	f.T.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		f.T.Fatalf("got error %v, want one with %q", err, want)
	}
}
