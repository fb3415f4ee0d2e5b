// Package sink is the file sink. It appends to a file exactly once, or replaces a report,
// and leaves a path that ends in / to package folder.
package sink

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/file/internal/disk"
	"tridentctl/plugins/file/internal/folder"
	"tridentctl/plugins/format"
	"tridentctl/plugins/objectstore"
	"tridentctl/plugins/tuple"
)

// destination is what both kinds of sink know of their file.
type destination struct {
	name   string // as in the topology
	path   string // as typed in the working folder
	folder string // the topology's
	output *format.Output
}

// Configure returns the sink of a definition: a report if it has a key.
func Configure(def config.Value) plugins.Sink {
	path := def.Get("path")
	if IsFolder(def) && objectstore.IsURL(path.Text()) {
		return folder.Configure(def, strings.TrimRight(path.Text(), "/"), locate(path.Dir()))
	}
	at := disk.Locate(path.Dir(), filepath.Clean(path.Text()))
	d := destination{name: at.Name, path: at.Path, folder: path.Dir()}
	if IsFolder(def) {
		return newFolderSink(def, d)
	}
	refuseFolderOptions(def)
	if def.Get("key").IsSet() {
		d.output = format.NewFileOutput(def, d.name)
		return &reportSink{d}
	}
	d.output = format.NewOutput(def, d.name)
	return &appendSink{d}
}

func (d destination) Bind(schema tuple.Schema) (plugins.Encoder, error) { return d.output.Bind(schema) }

// Path tells the closing summary where the results are.
func (d destination) Path() string { return d.path }

// checkRegular refuses a path that leads to something other than a file. One that leads nowhere passes.
func checkRegular(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil || info.Mode().IsRegular():
		return nil
	case info.IsDir():
		return errors.New(path + " is a folder; name the file itself, or end the path in / for a folder of parts")
	default:
		return errors.New(path + " is not a regular file; the `stdout` sink writes to a pipe or a terminal")
	}
}

// makeFolder creates a folder and its missing parents, durably.
func makeFolder(path string) error {
	parent := filepath.Dir(path)
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) || parent == path {
		return err
	}
	if err := makeFolder(parent); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o777); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	return disk.SyncFolder(parent)
}
