package tail

import (
	"context"
	"slices"
	"strings"
	"sync"

	"tridentctl/plugins/file/internal/disk"
	"tridentctl/plugins/file/internal/glob"
)

// entry is a file that `path` matches.
type entry struct {
	disk.Location
	disk.Status
	isLiteral bool // `path` names it without a wildcard
}

// list returns the regular files that match, in name order.
func (s *source) list(ctx context.Context) ([]entry, error) {
	watched := map[string]bool{}
	watch := func(path string) {
		if s.follow && !watched[path] {
			watched[path] = true
			s.watcher.Add(path)
		}
	}
	entries, temporary, err := s.walk(ctx, watch, func(p glob.Pattern) error {
		if s.scans == 0 && (!s.follow || p.IsNoFile()) {
			return p.MatchesNothing()
		}
		return nil
	})
	s.noteTemporary(temporary)
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, err
}

// walk returns the regular files that match, with the temporary files of other tools apart.
// It calls unmatched, unless that is nil, for each pattern that matches none.
func (s *source) walk(ctx context.Context, watch func(string), unmatched func(glob.Pattern) error) (entries, temporary []entry, err error) {
	entries = make([]entry, 0, len(s.files))
	for _, p := range s.patterns {
		before := len(entries)
		err := p.Walk(watch, func(at disk.Location, isLiteral bool) error {
			status, err := disk.Stat(at.Path)
			if err == nil && status.Regular {
				entries = append(entries, entry{Location: at, Status: status, isLiteral: isLiteral})
			} else if err != nil && !disk.IsAbsent(err) {
				return err
			}
			return ctx.Err()
		})
		if err == nil && len(entries) == before && unmatched != nil {
			err = unmatched(p)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	paths := sync.OnceValue(func() map[string]bool {
		paths := make(map[string]bool, len(entries))
		for _, e := range entries {
			paths[e.Path] = paths[e.Path] || e.isLiteral
		}
		return paths
	})
	isListed := func(path string) bool {
		_, listed := paths()[path]
		return listed || s.byPath[path] != nil // An editor may have moved it aside a moment ago.
	}
	input := make([]entry, 0, len(entries))
	for _, e := range entries {
		if glob.IsTemporary(e.Path, isListed) && !paths()[e.Path] {
			temporary = append(temporary, e)
		} else {
			input = append(input, e)
		}
	}
	return input, temporary, nil
}

// noteTemporary tells once of each temporary file that stays, or that this run will not see renamed.
func (s *source) noteTemporary(entries []entry) {
	var paths []string
	told := map[string]bool{}
	for _, e := range entries {
		stays := s.clock.now().Sub(e.Stamp.ChangedAt()) >= abandonedAfter
		if told[e.Path] = s.toldTemporary[e.Path]; !told[e.Path] && (stays || !s.follow || s.env.Drain) {
			paths, told[e.Path] = append(paths, e.Path), true
		}
	}
	s.toldTemporary = told
	s.warnOf(paths, "files are not read, as they are named like those that rsync, sed and editors work with; "+
		"to read one, add its name to path")
}
