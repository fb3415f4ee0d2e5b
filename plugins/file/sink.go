package file

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/tuple"
)

// Sink writes each tuple to a file exactly once, or keeps a report of one row a key.
var Sink = plugins.SinkType{
	Declaration: plugins.Declaration{
		Name: "file", PathKey: "path",
		Doc: "Appends to a file, exactly once. With key, keeps a report of one row a key, replaced atomically.",
		Options: slices.Concat([]config.Field{
			{Name: "path", Shape: config.Path, Required: true, Doc: "The file. Missing folders are created."},
			{Name: "key", Shape: config.ListOf(config.String), Doc: "The fields that identify a row of the report."},
		}, format.OutputOptions),
	},
	Configure: configureSink,
}

// destination is what both kinds of sink know of their file.
type destination struct {
	location
	folder string // the topology's
	output *format.Output
}

func configureSink(def config.Value) plugins.Sink {
	path := def.Get("path")
	d := destination{location: locate(path.Dir(), filepath.Clean(path.Text())), folder: path.Dir()}
	checkSinkPath(def)
	d.output = format.NewOutput(def, d.name)
	if def.Get("key").IsSet() {
		return &reportSink{d}
	}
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
		return errors.New(path + " is a folder; a file sink's path names the file itself")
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
	return syncFolder(parent)
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
