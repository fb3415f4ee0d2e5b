// Package glob matches the entries of `path` against the disk, and knows the names that
// rotation and editors give to files.
package glob

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"tridentctl/plugins/config"
	"tridentctl/plugins/file/internal/disk"
)

// stateFolder is where runs keep their stores by default. No wildcard enters it.
const stateFolder = ".tridentctl"

// Pattern is one entry of `path`.
type Pattern struct {
	Folder string // the topology's
	Text   string
}

// Read returns the entries of `path`, and reports mistakes on them.
func Read(list config.Value) []Pattern {
	if list.IsSet() && list.IsValid() && len(list.Items()) == 0 {
		list.Errorf("path names no file")
	}
	var patterns []Pattern
	for _, item := range list.Items() {
		if item.IsValid() && !doublestar.ValidatePattern(item.Text()) {
			item.Errorf(`%q is not a valid glob; put \ before a [, { or } that is part of a name`, item.Text())
		}
		patterns = append(patterns, Pattern{Folder: item.Dir(), Text: filepath.Clean(item.Text())})
	}
	return patterns
}

// Locate finds a name in the topology's folder.
func (p Pattern) Locate(name string) disk.Location { return disk.Locate(p.Folder, name) }

// split returns the literal start of the pattern, and the glob that follows. A
// part that looks like a glob is literal if something has that very name.
func (p Pattern) split() (literal, glob string) {
	parts := strings.SplitAfter(p.Text, "/")
	for i, part := range parts {
		if strings.ContainsAny(part, `*?[{\`) {
			_, err := os.Lstat(p.Locate(literal + part).Path)
			if err != nil || strings.Contains(part, "*") {
				return filepath.Clean(literal), strings.Join(parts[i:], "")
			}
		}
		literal += part
	}
	return literal, ""
}

// Walk calls found for whatever matches. Before it looks at a folder, or at a
// link to a file, it gives the path to watch.
func (p Pattern) Walk(watch func(string), found func(at disk.Location, isLiteral bool) error) error {
	literal, glob := p.split()
	root := p.Locate(literal)
	if glob == "" {
		watch(nearestFolder(filepath.Dir(root.Path)))
		if info, err := os.Lstat(root.Path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			watch(root.Path)
		}
		return found(root, true)
	}
	watch(nearestFolder(root.Path))
	folders := &tree{root: root.Path, watch: watch, seen: map[string]disk.Inode{}}
	return doublestar.GlobWalk(folders, glob, func(match string, entry fs.DirEntry) error {
		if entry.IsDir() {
			return nil
		}
		at := p.Locate(filepath.Join(root.Name, match))
		if entry.Type()&fs.ModeSymlink != 0 {
			watch(at.Path)
		}
		return found(at, false)
	}, doublestar.WithFailOnIOErrors())
}

// IsNoFile reports whether the pattern names something that waiting will not turn into a file.
func (p Pattern) IsNoFile() bool {
	info, err := os.Stat(p.Locate(p.Text).Path)
	return err == nil && !info.Mode().IsRegular()
}

// MatchesNothing returns the error for a pattern that matches no file.
func (p Pattern) MatchesNothing() error {
	path := p.Locate(p.Text).Path
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return fmt.Errorf("no file matches %s; to wait for one, set `follow: true`", path)
	case info.IsDir():
		wildcard := "*"
		if entries, _ := os.ReadDir(path); slices.ContainsFunc(entries, fs.DirEntry.IsDir) {
			wildcard = "**/*"
		}
		return fmt.Errorf("%s is a folder; to read its files, write %q", path, filepath.Join(p.Text, wildcard))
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

// tree is the file system as a glob sees it. Unlike os.DirFS it has each folder
// watched before it is read, ends loops of links, and takes names that are not UTF-8.
type tree struct {
	root  string
	watch func(string)
	seen  map[string]disk.Inode
}

func (t *tree) Open(name string) (fs.File, error) { return os.Open(filepath.Join(t.root, name)) }

func (t *tree) Stat(name string) (fs.FileInfo, error) {
	path := filepath.Join(t.root, name)
	if parent := filepath.Dir(name); parent != "." {
		t.watch(nearestFolder(filepath.Join(t.root, parent)))
	}
	info, err := os.Stat(path)
	if disk.IsAbsent(err) {
		if info, err = os.Lstat(path); disk.IsAbsent(err) {
			return nil, fs.ErrNotExist
		}
	}
	return info, err
}

func (t *tree) ReadDir(name string) ([]fs.DirEntry, error) {
	path := filepath.Join(t.root, name)
	status, err := disk.Stat(path)
	if disk.IsAbsent(err) || filepath.Base(name) == stateFolder {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	t.seen[name] = status.Inode
	for ancestor := name; ancestor != "."; {
		if ancestor = filepath.Dir(ancestor); t.seen[ancestor] == status.Inode {
			return nil, nil
		}
	}
	t.watch(path)
	entries, err := disk.ReadFolder(path)
	if disk.IsAbsent(err) {
		return nil, nil
	}
	return entries, err
}
