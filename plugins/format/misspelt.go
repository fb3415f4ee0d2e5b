package format

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tridentctl/plugins/tuple"
)

// warnOfMisspelling looks once, in the first JSON records of a run, for a field that
// is absent beside a member spelt nearly like it. Nothing else would tell why it is nil.
func (d *decoder) warnOfMisspelling() {
	p := d.piece
	if p == nil || p.origin.Log == nil || len(d.records) == 0 || p.input.surveyed.Swap(true) {
		return
	}
	for _, c := range d.columns {
		if !c.inRecord() || slices.ContainsFunc(c.cells[:len(d.records)], func(cell tuple.Span) bool { return cell.End > 0 }) {
			continue
		}
		if like := memberLike(d.raw(d.records[0]), "", c.from); like != "" && like != c.from {
			p.origin.Log.Warn(fmt.Sprintf("%s: field %q is nil, as no member is named %q; to read %q, write %s: {type: %s, from: %s}",
				p.origin.Name, c.Name, c.from, like, c.Name, c.Type, like))
		}
	}
}

var wordBreaks = strings.NewReplacer("_", "", "-", "", ".", "", " ", "")

// memberLike returns the path in object that is wanted, but for case and the marks between words.
func memberLike(object []byte, prefix, wanted string) string {
	var members map[string]json.RawMessage
	if json.Unmarshal(object, &members) != nil {
		return ""
	}
	fold := func(path string) string { return wordBreaks.Replace(strings.ToLower(path)) }
	for _, name := range slices.Sorted(maps.Keys(members)) {
		path := prefix + name
		if fold(path) == fold(wanted) {
			return path
		}
		if strings.HasPrefix(fold(wanted), fold(path)) {
			if like := memberLike(members[name], path+".", wanted); like != "" {
				return like
			}
		}
	}
	return ""
}
