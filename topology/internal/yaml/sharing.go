package yaml

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/topology/internal/diag"
)

// Definition is a spout or a sink, with the declaration of its plugin.
type Definition struct {
	config.Entry
	Plugin plugins.Declaration
}

// RefuseSharing reports definitions that are each sound, but would use the same thing
// outside the topology.
func RefuseSharing(spouts, sinks []Definition) {
	readers := map[string]config.Value{}
	for _, spout := range spouts {
		input := spout.Plugin.ExclusiveInput
		if first, taken := readers[input]; taken {
			diag.Errorf(spout.Value.Get("type"), "shared", "declare it once; any number of streams may read one spout",
				"%s is already read by spout %q, on line %d", input, first.Text(), first.Pos().Line)
		} else if input != "" {
			readers[input] = spout.Key
		}
	}
	writers := map[string]config.Value{}
	for _, sink := range sinks {
		path := sink.path()
		if !path.IsSet() || !path.IsValid() {
			continue
		}
		if first, taken := writers[absolute(path.Path())]; taken {
			diag.Errorf(path, "shared", "give it another path, or declare one sink; any number of streams may write to it",
				"this file is already written by sink %q, on line %d", first.Text(), first.Pos().Line)
			continue
		}
		writers[absolute(path.Path())] = sink.Key
	}
	warnOfFeedback(spouts, sinks)
}

// warnOfFeedback reports a sink's file that a spout would read back.
func warnOfFeedback(spouts, sinks []Definition) {
	left := 50_000_000 // steps; a warning is not worth quadratic time
	for _, spout := range spouts {
		for _, pattern := range spout.path().Items() {
			for _, sink := range sinks {
				path := sink.path()
				left -= (16 + len(pattern.Text())) * (16 + len(path.Text()))
				if left < 0 {
					return
				}
				const hint = "each run would take its own output for new input; write outside that spout's path"
				switch name, line := spout.Key.Text(), spout.Key.Pos().Line; {
				case !path.IsSet() || !pattern.IsValid():
				case isMatch(pattern.Text(), path.Text()):
					diag.Warnf(path, "shared", hint, "spout %q, on line %d, reads the file that this sink writes", name, line)
				case sink.writesPartsUnder(pattern.Text()):
					diag.Notef(path, "shared", hint, "spout %q, on line %d, reads the parts that this sink writes", name, line)
				}
			}
		}
	}
}

// isMatch takes ** for *, and so may miss a match.
func isMatch(pattern, path string) bool {
	matched, err := filepath.Match(filepath.Clean(pattern), filepath.Clean(path))
	return matched && err == nil
}

// writesPartsUnder reports whether a glob matches the likely name of a part in a sink's folder.
func (d Definition) writesPartsUnder(pattern string) bool {
	part := d.path().Text()
	if !strings.HasSuffix(part, "/") {
		return false
	}
	for _, field := range d.Value.Get("partition_by").Texts() {
		part += field + "=0/"
	}
	part += "part-0." + cmp.Or(d.Value.Get("format").Text(), "jsonl")
	return slices.ContainsFunc([]string{"", ".gz", ".zst"}, func(compressed string) bool {
		return doublestar.MatchUnvalidated(filepath.Clean(pattern), filepath.Clean(part+compressed)) &&
			(compressed == "" || d.Value.Get("compression").IsGiven())
	})
}

// path is unset unless the plugin reads or writes local files.
func (d Definition) path() config.Value {
	if d.Plugin.PathKey == "" {
		return config.Value{}
	}
	return d.Value.Get(d.Plugin.PathKey)
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return filepath.Clean(path)
}
