package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sys/unix"

	"tridentctl/plugins/config"
)

// stateFolder is where runs keep their stores by default. No wildcard enters it.
const stateFolder = ".tridentctl"

// pattern is one entry of `path`.
type pattern struct {
	folder string // the topology's
	text   string
}

// location is the two names of a file.
type location struct {
	name string // as in the topology, so the same from any working folder
	path string // as typed in the working folder
}

func readPatterns(list config.Value) []pattern {
	if list.IsSet() && list.IsValid() && len(list.Items()) == 0 {
		list.Errorf("path names no file")
	}
	var patterns []pattern
	for _, item := range list.Items() {
		if item.IsValid() && !doublestar.ValidatePattern(item.Text()) {
			item.Errorf(`%q is not a valid glob; put \ before a [, { or } that is part of a name`, item.Text())
		}
		patterns = append(patterns, pattern{folder: item.Dir(), text: filepath.Clean(item.Text())})
	}
	return patterns
}

func locate(folder, name string) location {
	if filepath.IsAbs(name) {
		return location{name: name, path: name}
	}
	return location{name: name, path: filepath.Join(folder, name)}
}

func (p pattern) locate(name string) location { return locate(p.folder, name) }

// split returns the literal start of the pattern, and the glob that follows. A
// part that looks like a glob is literal if something has that very name.
func (p pattern) split() (literal, glob string) {
	parts := strings.SplitAfter(p.text, "/")
	for i, part := range parts {
		if strings.ContainsAny(part, `*?[{\`) {
			_, err := os.Lstat(p.locate(literal + part).path)
			if err != nil || strings.Contains(part, "*") {
				return filepath.Clean(literal), strings.Join(parts[i:], "")
			}
		}
		literal += part
	}
	return literal, ""
}

// walk calls found for whatever matches. Before it looks at a folder, or at a
// link to a file, it gives the path to watch.
func (p pattern) walk(watch func(string), found func(at location, isLiteral bool) error) error {
	literal, glob := p.split()
	root := p.locate(literal)
	if glob == "" {
		watch(nearestFolder(filepath.Dir(root.path)))
		if info, err := os.Lstat(root.path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			watch(root.path)
		}
		return found(root, true)
	}
	watch(nearestFolder(root.path))
	folders := &tree{root: root.path, watch: watch, seen: map[string]inode{}}
	return doublestar.GlobWalk(folders, glob, func(match string, entry fs.DirEntry) error {
		if entry.IsDir() {
			return nil
		}
		at := p.locate(filepath.Join(root.name, match))
		if entry.Type()&fs.ModeSymlink != 0 {
			watch(at.path)
		}
		return found(at, false)
	}, doublestar.WithFailOnIOErrors())
}

// isNoFile reports whether the pattern names something that waiting will not turn into a file.
func (p pattern) isNoFile() bool {
	info, err := os.Stat(p.locate(p.text).path)
	return err == nil && !info.Mode().IsRegular()
}

func (p pattern) matchesNothing() error {
	path := p.locate(p.text).path
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return fmt.Errorf("no file matches %s; to wait for one, set `follow: true`", path)
	case info.IsDir():
		return fmt.Errorf("%s is a folder; to read its files, write %q", path, filepath.Join(p.text, "*"))
	default:
		return fmt.Errorf("%s is not a regular file; the `stdin` spout reads a pipe", path)
	}
}

func nearestFolder(path string) string {
	for {
		info, err := os.Stat(path)
		if parent := filepath.Dir(path); (err != nil || !info.IsDir()) && parent != path {
			path = parent
			continue
		}
		return path
	}
}

// isAbsent reports whether err means that a path leads nowhere.
func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

// tree is the file system as a glob sees it. Unlike os.DirFS it has each folder
// watched before it is read, ends loops of links, and takes names that are not UTF-8.
type tree struct {
	root  string
	watch func(string)
	seen  map[string]inode
}

func (t *tree) Open(name string) (fs.File, error) { return os.Open(filepath.Join(t.root, name)) }

func (t *tree) Stat(name string) (fs.FileInfo, error) {
	path := filepath.Join(t.root, name)
	if parent := filepath.Dir(name); parent != "." {
		t.watch(nearestFolder(filepath.Join(t.root, parent)))
	}
	info, err := os.Stat(path)
	if isAbsent(err) {
		if info, err = os.Lstat(path); isAbsent(err) {
			return nil, fs.ErrNotExist
		}
	}
	return info, err
}

func (t *tree) ReadDir(name string) ([]fs.DirEntry, error) {
	path := filepath.Join(t.root, name)
	status, err := statPath(path)
	if isAbsent(err) || filepath.Base(name) == stateFolder {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	t.seen[name] = status.inode
	for ancestor := name; ancestor != "."; {
		if ancestor = filepath.Dir(ancestor); t.seen[ancestor] == status.inode {
			return nil, nil
		}
	}
	t.watch(path)
	entries, err := os.ReadDir(path)
	if isAbsent(err) {
		return nil, nil
	}
	return entries, err
}
