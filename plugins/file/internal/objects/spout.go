// Package objects is the file spout and the table for paths in object storage.
//
// An object cannot grow or be renamed, only be written anew, so a position belongs to a key
// and the version that was read. Each object is a partition.
package objects

import (
	"context"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/file/internal/settings"
	"tridentctl/plugins/objectstore"
	"tridentctl/plugins/tuple"
)

type spout struct {
	patterns []objectstore.URL
	*settings.Settings
	follow bool
	settle time.Duration
	// acceptsChanges is `on_change: continue`.
	acceptsChanges bool
}

// Configure returns the spout of a definition whose paths are URLs, or nil if it has mistakes.
func Configure(def config.Value) plugins.Spout {
	s := &spout{follow: def.Get("follow").Bool(), settle: def.Get("settle").Duration(), acceptsChanges: def.Get("on_change").Text() == "continue"}
	paths := def.Get("path").Items()
	for _, path := range paths {
		if !objectstore.IsURL(path.Text()) {
			path.Errorf("one spout cannot read both local files and objects; give each kind a spout, and merge them")
		} else if u, valid := ReadURL(path); valid && !doublestar.ValidatePattern(u.Key) {
			path.Errorf(`the glob has a [ or a { that is not closed; write \[ or \{ to mean the character`)
		} else {
			s.patterns = append(s.patterns, u)
		}
	}
	if s.Settings = settings.Read(def, paths[0].Text()); s.Settings == nil {
		return nil
	}
	return s
}

// ReadURL returns the object or the glob that a path names, and reports one that names neither.
func ReadURL(path config.Value) (u objectstore.URL, valid bool) {
	u, err := objectstore.Parse(path.Text())
	switch {
	case !path.IsValid():
	case err != nil:
		path.Errorf("%v", err)
	case u.Key == "" || strings.HasSuffix(u.Key, "/"):
		path.Errorf("%s is a prefix; name an object, or for a spout a glob such as %s", u, u.Child("**/*.jsonl"))
	default:
		return u, true
	}
	return u, false
}

func (s *spout) Schema() tuple.Schema { return s.Input.Schema() }

func (s *spout) EmitsChanges() bool { return s.Input.EmitsChanges() }

func (s *spout) OpenPartitions(ctx context.Context, env plugins.SpoutEnv) (plugins.PartitionedSource, error) {
	client, err := objectstore.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return newSource(ctx, s, env, client), nil
}
