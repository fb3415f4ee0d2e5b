package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"tridentctl/plugins/config"
	"tridentctl/plugins/format/schemaregistry"
	"tridentctl/plugins/objectstore"
	"tridentctl/topology/flink"
)

// listSchemas is a flink.Schemas.
func listSchemas(def config.Value, subject string) ([]string, error) {
	return schemaregistry.Read(def).Versions(context.Background(), subject)
}

// listFiles is a flink.Files.
func listFiles(path, glob string) (files []flink.File, err error) {
	if objectstore.IsURL(path) {
		return listObjects(context.Background(), path, glob)
	}
	add := func(name string, _ fs.DirEntry) error {
		if strings.Contains("/"+name, "/.tridentctl/") {
			return nil
		}
		name = filepath.Join(path, name)
		info, err := os.Stat(name)
		if err != nil {
			return fmt.Errorf("cannot read %s: %w", name, withoutPath(err))
		}
		files = append(files, flink.File{Path: name, Modified: info.ModTime(), Read: func(use func(*io.SectionReader) error) error {
			file, err := os.Open(name)
			if err != nil {
				return withoutPath(err)
			}
			return errors.Join(use(io.NewSectionReader(file, 0, info.Size())), file.Close())
		}})
		return nil
	}
	if glob == "" {
		err = add("", nil)
	} else {
		err = doublestar.GlobWalk(os.DirFS(path), glob, add, doublestar.WithFilesOnly())
	}
	return files, err
}

func listObjects(ctx context.Context, path, glob string) (files []flink.File, err error) {
	const readAhead = 16 << 20
	prefix, err := objectstore.Parse(path)
	if err != nil {
		return nil, err
	}
	if glob != "" && prefix.Key != "" {
		prefix = prefix.Child("/")
	}
	client, err := objectstore.Connect(ctx)
	if err != nil {
		return nil, err
	}
	for object, err := range client.List(ctx, prefix) {
		if err != nil {
			return nil, err
		}
		name := strings.TrimPrefix(object.Key, prefix.Key)
		if doublestar.MatchUnvalidated(glob, name) && !strings.Contains("/"+name, "/.tridentctl/") && !strings.HasSuffix(name, "/") {
			files = append(files, flink.File{Path: object.String(), Modified: object.Modified, Read: func(use func(*io.SectionReader) error) error {
				ctx, cancel := context.WithCancel(ctx)
				defer cancel()
				return use(io.NewSectionReader(client.NewReader(ctx, object, readAhead), 0, object.Size))
			}})
		}
	}
	return files, nil
}
