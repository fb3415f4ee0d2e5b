// Package regex is the format that takes lines apart with a regular expression.
package regex

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/fastregexp"
	"tridentctl/plugins/format/container"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/text"
	"tridentctl/plugins/tuple"
)

// Type is the format `regex`.
var Type = plugins.FormatType{
	Name:        "regex",
	Doc:         "Each line matches a regular expression, whose named groups are the fields.",
	ImpliedBy:   "pattern",
	Envelopes:   []string{container.Envelope},
	ReadStream:  text.StreamCodec(configure, patternOption, text.MultilineOption),
	ReadMessage: text.MessageCodec(configure, patternOption),
}

var patternOption = config.Field{Name: "pattern", Shape: config.String, Doc: "A regular expression with named groups."}

// pattern is a regular expression whose groups are fields.
type pattern struct {
	regexp      *fastregexp.Regexp
	groups      [][]int // for each field, the groups that have its name
	isMultiline bool
}

// configure makes each named group a string field, unless there are `fields`.
func configure(def config.Value, env plugins.FormatEnv) *text.Format {
	var fields field.List
	if section := def.Get("fields"); section.IsSet() {
		if fields = field.Read(section, env.Meta); fields == nil {
			return nil
		}
	}
	p := readPattern(def)
	switch {
	case p == nil && fields == nil:
		return nil
	case p == nil:
		return &text.Format{Fields: fields} // so that the streams can still be checked
	case fields == nil:
		fields = field.Strings(p.names()...)
	}
	names := p.names()
	for _, f := range fields {
		if f.InRecord() && !slices.Contains(names, f.From) {
			f.Def.Errorf("the pattern has no group named %q; it has %s%s", f.From, strings.Join(names, ", "), config.Suggest(f.From, names))
		}
		p.groups = append(p.groups, p.groupsNamed(f.From))
	}
	return &text.Format{Fields: fields, NewSplitter: func() text.Splitter { return &splitter{pattern: p, matcher: p.regexp.NewMatcher()} }}
}

// readPattern returns nil after a mistake.
func readPattern(def config.Value) *pattern {
	source := def.Get("pattern")
	if !source.IsSet() {
		def.Errorf("format regex needs a `pattern` with named groups, such as '(?P<level>\\w+): (?P<message>.*)'")
	}
	if !source.IsGiven() {
		return nil
	}
	compiled, err := regexp.Compile(source.Text())
	if err != nil {
		source.Errorf("%v", err)
		return nil
	}
	p := &pattern{isMultiline: def.Get(text.MultilineOption.Name).IsSet()}
	if p.isMultiline {
		compiled = regexp.MustCompile("(?s)" + source.Text()) // so that a last .* takes the whole of a stack trace
	}
	p.regexp = fastregexp.New(compiled)
	if len(p.names()) == 0 {
		source.Errorf("the pattern has no named group, such as (?P<level>\\w+)")
		return nil
	}
	return p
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

type splitter struct {
	*pattern
	matcher    *fastregexp.Matcher
	hasColours bool // in the decoder's text
}

func (s *splitter) Start(d *text.Decoder) {
	d.FindLines()
	s.hasColours = text.HasColours(d.Text)
}

func (s *splitter) Split(d *text.Decoder, ends []uint32) {
	for _, end := range ends {
		record := d.NextRecord(end)
		line := d.Raw(record)
		if text.IsBlank(line) || !d.IsUTF8 && !d.CheckUTF8(record) {
			continue
		}
		if start, match := s.find(d, record); match != nil {
			s.addRow(d, record, start, match)
		} else {
			d.Refuse(record, fmt.Errorf("the line %s does not match `pattern`%s", field.Excerpt(line), s.advice(line)))
		}
	}
}

// find matches a record, and returns the place in the decoder's values that the match counts from.
// Colour codes are left out, unless the pattern needs them.
func (s *splitter) find(d *text.Decoder, record tuple.Span) (start uint32, match []int) {
	line := d.Raw(record)
	if s.hasColours && text.HasColours(line) {
		plain := d.Rewrite(text.AppendUncoloured, line)
		if match := s.matcher.Find(d.Values[plain.Start:plain.End]); match != nil {
			return plain.Start, match
		}
	}
	return record.Start, s.matcher.Find(line)
}

// advice ends the message about a line that does not match.
func (p *pattern) advice(line []byte) string {
	switch {
	case container.IsLine(line):
		return text.ContainerAdvice
	case p.isMultiline:
		return ""
	default:
		return "; if it continues the line above, as in a stack trace, set `multiline` to a pattern for first lines"
	}
}

func (s *splitter) addRow(d *text.Decoder, record tuple.Span, start uint32, match []int) {
	row := len(d.Records)
	d.Records = append(d.Records, record)
	for i, groups := range s.groups {
		c := &d.Columns[i]
		if !c.IsUsed() {
			continue
		}
		at := slices.IndexFunc(groups, func(group int) bool { return match[2*group] >= 0 })
		if at < 0 {
			c.SetNil(row)
			continue
		}
		bounds := match[2*groups[at]:]
		c.Cells[row] = tuple.Span{Start: start + uint32(bounds[0]), End: start + uint32(bounds[1])}
	}
}
