package jsonl

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/format/container"
	"tridentctl/plugins/format/debezium"
	"tridentctl/plugins/format/internal/jsontext"
	"tridentctl/plugins/format/text"
)

// warnOfMisspelling looks once, in the first JSON records of a run, for a field that
// is absent beside a member spelt nearly like it. Nothing else would tell why it is nil.
func (s *splitter) warnOfMisspelling(d *text.Decoder, object []byte, isAbsent func(field int) bool) {
	if d.Block.Log == nil || s.isSpellingChecked.Load() {
		return
	}
	if wasChecked := s.isSpellingChecked.Swap(true); wasChecked {
		return
	}
	for i, c := range d.Columns {
		if !c.InRecord() || !isAbsent(i) || c.HasFolder(d.Block.Name) {
			continue
		}
		if container.IsLine(object) {
			d.Block.Log.Warn(fmt.Sprintf("%s: field %q is nil, as no member is named %q%s", d.Block.Name, c.Name, c.From, text.ContainerAdvice))
			return
		}
		if debezium.IsEvent(object) {
			d.Block.Log.Warn(fmt.Sprintf("%s: field %q is nil, as no member is named %q; %s", d.Block.Name, c.Name, c.From, debezium.Advice))
			return
		}
		if like := memberLike(object, "", c.From); like != "" && like != c.From {
			d.Block.Log.Warn(fmt.Sprintf("%s: field %q is nil, as no member is named %q; to read %q, write %s: {type: %s, from: %s}",
				d.Block.Name, c.Name, c.From, like, c.Name, c.Type, like))
		} else if array := arrayWith(object, c.From); array != "" {
			d.Block.Log.Warn(fmt.Sprintf("%s: field %q is nil, as %q is not a member of the record, but of the elements of its array %q; "+
				"read that as a list and explode it, or take it out first with jq", d.Block.Name, c.Name, c.From, array))
			return
		}
	}
}

// warnOfMissingColumn tells once that an event's row lacks the column of a field. Debezium
// writes every column, so the name is wrong, or the event is of another table or an older one.
func (l *eventLayout) warnOfMissingColumn(d *text.Decoder, row []byte, i int) {
	f := l.fields[i]
	if d.Block.Log == nil || l.isAbsenceTold[i].Load() {
		return
	}
	if wasTold := l.isAbsenceTold[i].Swap(true); wasTold {
		return
	}
	var columns map[string]json.RawMessage
	_ = json.Unmarshal(row, &columns) // The walker has checked it.
	if steps := jsontext.SplitPath(f.From); len(steps) == 0 || columns[steps[0]] != nil {
		return // A column's own members may well be absent.
	}
	if like := memberLike(row, "", f.From); like == "" {
		d.Block.Log.Warn(fmt.Sprintf("%s: field %q is nil, as an event has no column %q; it has %s",
			d.Block.Name, f.Name, f.From, config.Listing(slices.Sorted(maps.Keys(columns)))))
	}
}

// arrayWith returns the name of an array in object whose first element has a member, as where an object wraps the records.
func arrayWith(object []byte, wanted string) string {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(object, &members) // What it cannot read only goes without a warning.
	for _, name := range slices.Sorted(maps.Keys(members)) {
		var first [1]json.RawMessage
		if json.Unmarshal(members[name], &first) == nil && memberLike(first[0], "", wanted) != "" {
			return name
		}
	}
	return ""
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
