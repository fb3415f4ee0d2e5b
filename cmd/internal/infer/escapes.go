package infer

import (
	"bytes"
	"slices"
	"strings"
)

// hasEscapes reports whether text has backslashes, and each comes before something that a database would escape.
func hasEscapes(text []byte) bool {
	_, rest, found := bytes.Cut(text, []byte(`\`))
	for more := found; more && len(rest) > 0; _, rest, more = bytes.Cut(rest[1:], []byte(`\`)) {
		if strings.IndexByte("\\\"',;|\t\nNtnr0", rest[0]) < 0 {
			return false
		}
	}
	return found
}

// isDatabaseExport tells whether backslashes are escapes in a table that reads either way. Some programs
// write \N in CSV that has no escapes, in which c:\tmp is a path.
func (l *Layout) isDatabaseExport(text []byte) bool {
	return slices.Contains(l.NilValues, databaseNil) && (slices.Contains(l.Options, Option{"format", "tsv"}) || bytes.Contains(text, []byte(`\\`)))
}
