package sink

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"iter"
	"os"
	"path/filepath"

	"tridentctl/plugins"
	"tridentctl/plugins/file/internal/disk"
)

// reportSink keeps a file equal to the rows that the engine holds for it.
type reportSink struct{ destination }

func (s *reportSink) Replace(ctx context.Context, parts iter.Seq[[]byte]) error {
	if err := checkRegular(s.path); err != nil {
		return err
	}
	path := s.path
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	folder := filepath.Dir(path)
	if err := makeFolder(folder); err != nil {
		return err
	}
	// The name is fixed, so that kills leave one temporary file at most.
	temporary := filepath.Join(folder, "."+filepath.Base(path)+".tridentctl-tmp")
	err := s.writeTemporary(ctx, temporary, parts)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary)
		return err
	}
	return disk.SyncFolder(folder)
}

func (s *reportSink) writeTemporary(ctx context.Context, path string, parts iter.Seq[[]byte]) (err error) {
	_ = os.Remove(path)
	temporary, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, temporary.Close()) }()
	if old, err := os.Stat(s.path); err == nil {
		if err := temporary.Chmod(old.Mode().Perm()); err != nil {
			return err
		}
	}
	out := bufio.NewWriterSize(temporary, 64<<10)
	untilStopped := func(yield func([]byte) bool) {
		for part := range parts {
			if ctx.Err() != nil || !yield(part) {
				return
			}
		}
	}
	if err := cmp.Or(s.output.WriteFile(out, untilStopped, plugins.FileOptions{}), ctx.Err()); err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return temporary.Sync()
}
