package sink

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/file/internal/disk"
	"tridentctl/plugins/file/internal/folder"
	"tridentctl/plugins/objectstore"
)

// IsFolder reports whether a definition is that of a folder sink.
func IsFolder(def config.Value) bool {
	return strings.HasSuffix(def.Get("path").Text(), "/") && !def.Get("key").IsSet()
}

func refuseFolderOptions(def config.Value) {
	for _, option := range folder.Options {
		switch value := def.Get(option.Name); {
		case !value.IsGiven():
		case def.Get("key").IsSet():
			value.Errorf("`%s` is for a folder of parts, and a sink with `key` keeps one file", option.Name)
		default:
			value.Errorf("`%s` is for a folder of parts; end the path in /", option.Name)
		}
	}
}

// locate finds the folders that are named in a topology's folder.
func locate(base string) folder.Locator {
	return func(path string) folder.Destination {
		if prefix, err := objectstore.Parse(path + "/"); err == nil {
			return folder.Bucket(prefix)
		}
		return folder.Local(disk.Locate(base, path).Path)
	}
}

// folderSink is a folder sink, unless its store has been appending to a file of that name,
// as earlier versions did for a path that ends in /.
type folderSink struct {
	*folder.Sink
	file      appendSink
	canAppend bool // it has no option that needs a folder
}

func newFolderSink(def config.Value, d destination) *folderSink {
	s := &folderSink{Sink: folder.Configure(def, d.name, locate(d.folder))}
	d.output = s.Output()
	s.file = appendSink{d}
	s.canAppend = d.output.IsStream() && !slices.ContainsFunc(folder.Options, func(f config.Field) bool { return def.Get(f.Name).IsSet() })
	return s
}

func (s *folderSink) Open(ctx context.Context, env plugins.SinkEnv) (plugins.SinkWriter, error) {
	last, err := decodeReceipt(env.Receipt)
	hasAppended := err == nil && (last.name != "" || env.Delivered == 0 && len(env.Owed) > 0)
	info, err := os.Stat(s.file.path)
	isFile := err == nil && !info.IsDir()
	switch {
	case !isFile && last.name != s.file.name:
		return s.Sink.Open(ctx, env)
	case !hasAppended:
		return nil, fmt.Errorf("%s is a file, and a path that ends in / names a folder; move the file away, or choose another path", s.file.path)
	case !s.canAppend:
		return nil, fmt.Errorf("this state has been appending to the file %s; to write a folder of parts, give the sink a new path", s.file.path)
	}
	env.Log.Info("the sink goes on appending to a plain file, as this state has; for a folder of parts, give it a new path",
		"sink", env.Name, "file", filepath.Clean(s.file.path))
	env.Owed = slices.Clone(env.Owed)
	for i, d := range env.Owed {
		if env.Owed[i].Payload, err = folder.Unwrap(d.Payload); err != nil {
			return nil, err
		}
	}
	w, err := s.file.Open(ctx, env)
	return unwrapper{w}, err
}

// unwrapper appends what was encoded for a folder.
type unwrapper struct{ plugins.SinkWriter }

func (u unwrapper) Deliver(ctx context.Context, d plugins.Delivery) (receipt []byte, err error) {
	if d.Payload, err = folder.Unwrap(d.Payload); err != nil {
		return nil, err
	}
	return u.SinkWriter.Deliver(ctx, d)
}
