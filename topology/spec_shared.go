package topology

import (
	"path/filepath"

	"tridentctl/plugins/config"
)

// refuseSharing reports definitions that are each sound, but would get in each other's
// way outside the topology.
func (s *spec) refuseSharing() {
	var stdin *spoutSpec
	for _, spout := range s.spouts.all {
		switch t := spout.def.Get("type"); {
		case t.Text() != "stdin":
		case stdin == nil:
			stdin = spout
		default:
			report(t, "shared", "declare it once; any number of streams may read one spout",
				"standard input is already read by spout %q, on line %d", stdin.key.Text(), stdin.key.Pos().Line)
		}
	}
	writers := map[string]*sinkSpec{}
	for _, sink := range s.sinks.all {
		path := filePath(sink.def)
		if !path.IsSet() || !path.IsValid() {
			continue
		}
		if first := writers[absolute(path.Path())]; first != nil {
			report(path, "shared", "give it another path, or declare one sink; any number of streams may write to it",
				"this file is already written by sink %q, on line %d", first.key.Text(), first.key.Pos().Line)
			continue
		}
		writers[absolute(path.Path())] = sink
	}
	s.warnOfFeedback()
}

// warnOfFeedback reports a sink's file that a spout would read back.
func (s *spec) warnOfFeedback() {
	left := 50_000_000 // steps; a warning is not worth quadratic time
	for _, spout := range s.spouts.all {
		for _, pattern := range filePath(spout.def).Items() {
			for _, sink := range s.sinks.all {
				path := filePath(sink.def)
				if left -= (16 + len(pattern.Text())) * (16 + len(path.Text())); left < 0 {
					return
				}
				if path.IsSet() && pattern.IsValid() && isMatch(pattern.Text(), path.Text()) {
					warn(path, "shared", "each run would take its own output for new input; write outside that spout's path",
						"spout %q, on line %d, reads the file that this sink writes", spout.key.Text(), spout.key.Pos().Line)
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

// filePath returns the path of a definition of type file, and is unset for any other.
func filePath(def config.Value) config.Value {
	if def.Get("type").Text() != "file" {
		return config.Value{}
	}
	return def.Get("path")
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return filepath.Clean(path)
}
