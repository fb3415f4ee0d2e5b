package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/tuple"
)

var folderSink = plugins.SinkType{
	Declaration: plugins.Declaration{
		Name:    "folder",
		Doc:     "Writes each batch to a JSON Lines file of its own.",
		Options: []config.Field{{Name: "path", Shape: config.Path, Required: true, Doc: "The folder."}},
	},
	Configure: func(def config.Value) plugins.Sink { return folder{path: def.Get("path").Path()} },
}

// folder is exactly once because a delivery that is repeated replaces its own file.
type folder struct{ path, prefix string }

func (folder) Bind(fields tuple.Schema) (plugins.Encoder, error) {
	return format.NewJSONLOutput().Bind(fields)
}

func (f folder) Open(_ context.Context, env plugins.SinkEnv) (plugins.SinkWriter, error) {
	f.prefix = env.StoreID + "-" + env.Name
	return f, os.MkdirAll(f.path, 0o755)
}

func (folder) Close() error { return nil }

func (f folder) Deliver(_ context.Context, d plugins.Delivery) (receipt []byte, err error) {
	name := filepath.Join(f.path, fmt.Sprintf("%s-%09d.jsonl", f.prefix, d.Number))
	if err := os.WriteFile(name+".part", bytes.Join(d.Payload, nil), 0o644); err != nil {
		return nil, err
	}
	if err := makeDurable(name + ".part"); err != nil {
		return nil, err
	}
	if err := os.Rename(name+".part", name); err != nil {
		return nil, err
	}
	return nil, makeDurable(f.path)
}

func makeDurable(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
