package disk

import (
	"os"
	"path/filepath"
)

// mostLinks ends a loop of links, as Linux does.
const mostLinks = 40

// FollowLinks returns where a path leads if it is a link, even if nothing is there.
func FollowLinks(path string) string {
	for range mostLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(realFolder(filepath.Dir(path)), target)
		}
		path = target
	}
	return path
}

// realFolder returns a folder's absolute path without links, as far as that can be found.
func realFolder(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// LinkResolver finds where the files of a topology really are. It remembers folders.
type LinkResolver struct {
	Topology string // the topology's folder
	folders  map[string]string
}

func (r *LinkResolver) folder(path string) string {
	if r.folders[path] == "" {
		if r.folders == nil {
			r.folders = map[string]string{}
		}
		r.folders[path] = realFolder(path)
	}
	return r.folders[path]
}

// Target returns the name of a file without links, or "" if there are none on the way to it.
// It is relative if the name is, so that the topology's folder can be moved.
func (r *LinkResolver) Target(at Location) string {
	path := FollowLinks(at.Path)
	target := filepath.Join(r.folder(filepath.Dir(path)), filepath.Base(path))
	if relative, err := filepath.Rel(r.folder(r.Topology), target); err == nil && !filepath.IsAbs(at.Name) {
		target = relative
	}
	if target == at.Name {
		return ""
	}
	return target
}

// Path returns the path of a target.
func (r *LinkResolver) Path(target string) string { return Locate(r.folder(r.Topology), target).Path }
