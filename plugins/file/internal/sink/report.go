package sink

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync"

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
	prefix := "." + filepath.Base(path) + ".tridentctl-tmp"
	temporary, removeEarlier := filepath.Join(folder, prefix+rand.Text()[:8]), remover(folder, prefix)
	// A paused run that has been replaced cannot rename a temporary file that is gone. If this is
	// that run, it gets no part, and so it never removes its successor's.
	err := s.writeTemporary(ctx, temporary, func(yield func([]byte) bool) {
		for part := range parts {
			if ctx.Err() != nil {
				return
			}
			removeEarlier()
			if !yield(part) {
				return
			}
		}
	})
	if err == nil {
		removeEarlier()
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary)
		return err
	}
	return disk.SyncFolder(folder)
}

// remover returns a function that removes the files whose names now have a prefix. What it
// cannot find or remove is left for the next write.
func remover(folder, prefix string) func() {
	entries, _ := os.ReadDir(folder)
	return sync.OnceFunc(func() {
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), prefix) {
				_ = os.Remove(filepath.Join(folder, entry.Name()))
			}
		}
	})
}

func (s *reportSink) writeTemporary(ctx context.Context, path string, parts iter.Seq[[]byte]) (err error) {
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
	if err := cmp.Or(s.output.WriteFile(out, parts, plugins.FileOptions{}), ctx.Err()); err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return temporary.Sync()
}
