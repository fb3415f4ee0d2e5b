package file

import (
	"os"
	"path/filepath"
)

// mostLinks ends a loop of links, as Linux does.
const mostLinks = 40

// followLinks returns where a path leads if it is a link, even if nothing is there.
func followLinks(path string) string {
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

// linkResolver finds where the files of a topology really are. It remembers folders.
type linkResolver struct {
	topology string // the topology's folder
	folders  map[string]string
}

func (r *linkResolver) folder(path string) string {
	if r.folders[path] == "" {
		if r.folders == nil {
			r.folders = map[string]string{}
		}
		r.folders[path] = realFolder(path)
	}
	return r.folders[path]
}

// target returns the name of a file without links, or "" if there are none on the way to it.
// It is relative if the name is, so that the topology's folder can be moved.
func (r *linkResolver) target(at location) string {
	path := followLinks(at.path)
	target := filepath.Join(r.folder(filepath.Dir(path)), filepath.Base(path))
	if relative, err := filepath.Rel(r.folder(r.topology), target); err == nil && !filepath.IsAbs(at.name) {
		target = relative
	}
	if target == at.name {
		return ""
	}
	return target
}

// path returns the path of a target.
func (r *linkResolver) path(target string) string { return locate(r.folder(r.topology), target).path }
