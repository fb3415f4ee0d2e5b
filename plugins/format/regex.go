package format

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

// pattern is a regular expression whose groups are fields.
type pattern struct {
	regexp   *regexp.Regexp
	shortcut shortcut // nil if the pattern has none
	groups   [][]int  // for each field, the groups that have its name
}

// configureRegex makes each named group a string field, unless there are `fields`.
func (in *Input) configureRegex(def config.Value) bool {
	source := def.Get("pattern")
	if !source.IsSet() {
		def.Errorf("format regex needs a `pattern` with named groups, such as '(?P<level>\\w+): (?P<message>.*)'")
	}
	if !isGiven(source) {
		return in.fields != nil
	}
	compiled, err := regexp.Compile(source.Text())
	if err != nil {
		source.Errorf("%v", err)
		return in.fields != nil
	}
	in.pattern = &pattern{regexp: compiled, shortcut: newShortcut(source.Text())}
	names := in.pattern.names()
	if len(names) == 0 {
		source.Errorf("the pattern has no named group, such as (?P<level>\\w+)")
		return in.fields != nil
	}
	if in.fields == nil {
		in.fields = stringFields(names...)
	}
	for _, f := range in.fields.list {
		if f.inRecord() && !slices.Contains(names, f.from) {
			f.def.Errorf("the pattern has no group named %q; it has %s%s", f.from, strings.Join(names, ", "), config.Suggest(f.from, names))
		}
		in.pattern.groups = append(in.pattern.groups, in.pattern.groupsNamed(f.from))
	}
	return true
}

func (p *pattern) names() []string {
	var names []string
	for _, name := range p.regexp.SubexpNames() {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (p *pattern) groupsNamed(name string) []int {
	var groups []int
	for group, other := range p.regexp.SubexpNames() {
		if other == name && name != "" {
			groups = append(groups, group)
		}
	}
	return groups
}

type regexSplitter struct {
	*pattern
	matcher matcher
}

func newRegexSplitter(p *pattern) *regexSplitter {
	return &regexSplitter{pattern: p, matcher: matcher{steps: p.shortcut, slots: make([]int, 2+2*p.regexp.NumSubexp())}}
}

// find returns the bounds of each group, or nil.
func (s *regexSplitter) find(line []byte) []int {
	if s.shortcut != nil && isASCII(line) && s.matcher.match(line) {
		return s.matcher.slots
	}
	return s.regexp.FindSubmatchIndex(line)
}

func (s *regexSplitter) start(d *decoder) { d.findLines() }

func (s *regexSplitter) split(d *decoder, ends []uint32) {
	for _, end := range ends {
		record := d.nextRecord(end)
		line := d.raw(record)
		if (dialect{}).isBlank(line) || !d.isUTF8 && !d.checkUTF8(record) {
			continue
		}
		if match := s.find(line); match != nil {
			s.addRow(d, record, match)
		} else {
			d.refuse(record, fmt.Errorf("the line %s does not match `pattern`", shorten(line)))
		}
	}
}

func (s *regexSplitter) addRow(d *decoder, record tuple.Span, match []int) {
	row := len(d.records)
	d.records = append(d.records, record)
	for i, groups := range s.groups {
		c := &d.columns[i]
		if !c.isUsed() {
			continue
		}
		at := slices.IndexFunc(groups, func(group int) bool { return match[2*group] >= 0 })
		if at < 0 {
			c.cells[row] = tuple.Span{}
			c.vector.SetNil(row)
			continue
		}
		bounds := match[2*groups[at]:]
		c.cells[row] = tuple.Span{Start: record.Start + uint32(bounds[0]), End: record.Start + uint32(bounds[1])}
	}
}
