package timefmt

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	strftime "github.com/itchyny/timefmt-go"
)

// pattern is a strftime format. It guards against what the library lets through:
// days past the month's end, a missing year, unknown zone abbreviations, and
// local times that occur twice or never.
type pattern struct {
	source     string
	reading    string // source without the padding flags, which only writing takes
	letters    string // of its directives
	unreadable error
	withYear   *pattern // if only the year is missing: one that reads it first, and then a bar
}

const knownLetters = "YyCgGmBbhAawuVUWedjkHlIPpMSsfZztn%c+vrFDxTXR"

var directive = regexp.MustCompile(`%[-_^#0-9]*(:{0,3})(.?)`)

func newPattern(source string) (*pattern, error) {
	p := &pattern{source: source, reading: directive.ReplaceAllString(source, "%$1$2")}
	for _, match := range directive.FindAllStringSubmatch(source, -1) {
		letter := match[2]
		if letter == "" || !strings.Contains(knownLetters, letter) || match[1] != "" && letter != "z" {
			return nil, fmt.Errorf("time format %q has the unknown directive %q", source, match[0])
		}
		p.letters += letter
	}
	switch {
	case !p.has("YyGgsc+vFDx"):
		p.unreadable = fmt.Errorf("time format %q has no year", source)
		if dated, err := newPattern("%Y|" + source); err == nil && dated.unreadable == nil && p.has("dej") {
			p.withYear = dated
		}
	case p.has("Il") && !p.has("pP"):
		p.unreadable = fmt.Errorf("time format %q has a 12-hour clock but no %%p; %%H is the 24-hour clock", source)
	case p.has("de") && !p.has("mBbh"):
		p.unreadable = fmt.Errorf("time format %q has a day but no month, which is %%m", source)
	}
	return p, nil
}

func (p *pattern) has(letters string) bool { return strings.ContainsAny(p.letters, letters) }

func (p *pattern) parse(text []byte, zone *Zone) (int64, error) {
	if p.unreadable != nil {
		return 0, p.unreadable
	}
	source := string(text)
	t, err := strftime.ParseInLocation(source, p.reading, time.UTC)
	if err != nil {
		return 0, fmt.Errorf("it does not match the format %q: %w", p.source, errors.Unwrap(err))
	}
	if p.rolledOver(source, t) {
		return 0, errNoSuchDay
	}
	if p.has("zs") {
		return FromTime(t)
	}
	name, offset := t.Zone()
	wall := t.Unix() + int64(offset)
	switch {
	case !p.has("Z+"):
		return zone.resolve(wall, t.Nanosecond())
	case name[0] == '+' || name[0] == '-':
		return 0, errors.New("%Z reads a zone's abbreviation; a numeric offset is %z")
	default:
		return zone.resolveNamed(wall, t.Nanosecond(), name)
	}
}

// rolledOver reports whether t came from a day such as 31 February. A later
// directive overrides an earlier one, so reading the text again in January of a
// leap year shows the day as it was written.
func (p *pattern) rolledOver(source string, t time.Time) bool {
	if t.Day() > 3 || p.has("sGgUW") {
		return false
	}
	// Without its seconds, a leap second stays in its day.
	plain, _ := strftime.ParseInLocation(source+"|0", p.reading+"|%S", time.UTC)
	roomy, _ := strftime.ParseInLocation(source+"|0|1|2000", p.reading+"|%S|%m|%Y", time.UTC)
	if p.has("j") && !p.has("dec+vFDx") {
		return plain.YearDay() != roomy.YearDay()
	}
	return plain.Day() != roomy.Day()
}
