package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"tridentctl/plugins/tuple"
	"tridentctl/topology/flink/internal/calendar"
	"tridentctl/topology/flink/internal/regex"
	"tridentctl/topology/flink/internal/sql"
)

// ReadableInstead is the hint for a format that Time cannot read.
const ReadableInstead = "use a unix format, or one of %Y %y %m %b %d %H %M %S %f %F %T that may end in %z"

// readDirective is how a directive of strftime is read.
type readDirective struct {
	java string // its letters in a pattern of Java's, where a second M, d, H, m or s asks for padding
	// fits is what both engines read, and loose all that the local one does, if that is more. A ? after the first digit makes padding optional.
	fits, loose string
}

const (
	years      = `167[89]|16[89]\d|1[7-9]\d\d|2[01]\d\d|22[0-5]\d|226[01]`
	monthNames = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
	offset     = `[+-](?:0\d|1[0-4]):?[0-5]\d`
)

var readDirectives = map[string]readDirective{
	"%Y": {"uuuu", years, ""},
	"%y": {"uu", `[0-5]\d|6[0-8]`, `\d\d?`}, // from 69 on, Java is a century later
	"%m": {"M", `1[0-2]|0?[1-9]`, ""},
	"%b": {"MM", monthNames, "(?i)" + monthNames},
	"%d": {"d", `3[01]|[12]\d|0?[1-9]`, ""},
	"%H": {"H", `2[0-3]|[01]?\d`, `\d\d?`},
	"%M": {"m", `[0-5]?\d`, ""},
	"%S": {"s", `[0-5]?\d`, `[0-6]?\d`},
	"%f": {fractions("", 6), `\d{1,6}`, `\d+`},
	"%z": {"[XXX][XX]", "Z|" + offset, `[Zz+-].*`},
}

// fractions is Java's pattern for up to some digits of a second.
func fractions(point string, digits int) (pattern string) {
	for ; digits > 0; digits-- {
		pattern += "[" + point + strings.Repeat("S", digits) + "]"
	}
	return pattern
}

// timeFormat is the directives of a format, and the texts between them.
type timeFormat []string

func (f timeFormat) isDirective(i int) bool { return i >= 0 && i < len(f) && f[i][0] == '%' }

// isPadded reports whether a directive touches another, so that only its width tells where it ends.
func (f timeFormat) isPadded(i int) bool { return f.isDirective(i-1) || f.isDirective(i+1) }

func (f timeFormat) java() string {
	var pattern strings.Builder
	for i, part := range f {
		switch letters := readDirectives[part].java; {
		case !f.isDirective(i):
			pattern.WriteString(javaLiteral(part))
		case len(letters) == 1 && f.isPadded(i):
			pattern.WriteString(letters + letters)
		default:
			pattern.WriteString(letters)
		}
	}
	return pattern.String()
}

// pattern matches the texts that fit, except that some directives may have patterns of their own.
func (f timeFormat) pattern(own map[string]string) string {
	var pattern strings.Builder
	for i, part := range f {
		switch choices := cmp.Or(own[part], readDirectives[part].fits); {
		case !f.isDirective(i):
			pattern.WriteString(regex.Literal(part))
		case len(readDirectives[part].java) == 1 && f.isPadded(i):
			pattern.WriteString("(?:" + strings.ReplaceAll(choices, "?", "") + ")")
		default:
			pattern.WriteString("(?:" + choices + ")")
		}
	}
	return pattern.String()
}

func (f timeFormat) loosePattern() string {
	var pattern strings.Builder
	for i, part := range f {
		if d := readDirectives[part]; f.isDirective(i) {
			pattern.WriteString("(?:" + cmp.Or(d.loose, d.fits) + ")")
		} else {
			pattern.WriteString(regex.Literal(part))
		}
	}
	return pattern.String()
}

// realDay is a pattern that matches nothing, except before a day that its month does not have.
func (f timeFormat) realDay() string {
	end := 0
	for i, part := range f {
		if slices.Contains([]string{"%Y", "%y", "%m", "%b", "%d"}, part) {
			end = i + 1
		}
	}
	if !slices.Contains(f, "%d") {
		return ""
	}
	const leap = `[02468][048]|[13579][26]`
	return "(?!" + strings.Join([]string{
		f[:end].pattern(map[string]string{"%Y": `\d{4}`, "%m": `0?[2469]|11`, "%b": "Feb|Apr|Jun|Sep|Nov", "%d": "31"}),
		f[:end].pattern(map[string]string{"%Y": `\d{4}`, "%m": `0?2`, "%b": "Feb", "%d": "30"}),
		f[:end].pattern(map[string]string{"%Y": `(?!2000|..(?!00)(?:` + leap + `))\d{4}`, "%y": `(?!` + leap + `)\d\d`, "%m": `0?2`, "%b": "Feb", "%d": "29"}),
	}, "|") + ")"
}

// Time returns an error if the format has no translation.
func Time(s, format, zone string) (Reading, error) {
	if perUnit, isUnix := unixUnits[format]; isUnix {
		return readUnix(s, perUnit), nil
	}
	place := calendar.Locate(cmp.Or(zone, "UTC"))
	var own map[string]string
	if place != time.UTC {
		own = map[string]string{"%Y": `19\d\d|2[01]\d\d`} // Java's zones start in 1900
	}
	if format == "" {
		return readISO(s, own, place), nil
	}
	f := timeFormat(formatParts(format))
	for i, part := range f {
		switch _, known := readDirectives[part]; {
		case f.isDirective(i) && (!known || part == "%z" && i < len(f)-1 || slices.Index(f, part) < i):
			return Reading{}, fmt.Errorf("%s in this time format has no translation to Flink SQL", part)
		case slices.Contains(f, "%b") && slices.ContainsFunc(strings.Split(monthNames, "|"), func(month string) bool { return strings.Contains(part, month) }):
			return Reading{}, fmt.Errorf("%%b cannot be told from %q in a time format on Flink", part)
		}
	}
	numeric := "TRIM(" + s + ")"
	if slices.Contains(f, "%b") {
		for i, month := range strings.Split(monthNames, "|") {
			numeric = fmt.Sprintf("REPLACE(%s, '%s', '%02d')", numeric, month, i+1)
		}
	}
	wall := "TO_TIMESTAMP(" + numeric + ", " + sql.Text(f.java()) + ")"
	r := Reading{Type: tuple.Time, Fits: spelt(s, f.realDay()+f.pattern(own))}
	r.Rare = "NOT " + r.Fits + " AND " + sql.Matching(s, `^`+anySpace+f.realDay()+f.loosePattern()+anySpace+`\z`)
	if slices.Contains(f, "%z") {
		r.Value = lessOffset(wall, s, `(`+offset+`) *\z`)
		return r, nil
	}
	return r.InZone(wall, place, slices.Contains(f, "%f")), nil
}

func readISO(s string, own map[string]string, place *time.Location) Reading {
	const clock, zoned = `[T ](?:2[0-3]|[01]?\d):[0-5]\d(?::[0-5]\d(?:\.\d{1,9})?)?`, ` ?(?:Z|` + offset + `|[+-](?:0\d|1[0-4]))`
	date := timeFormat(formatParts("%F"))
	wall := "TO_TIMESTAMP(TRIM(" + s + "), " + sql.Text(date.java()+"['T'][ ][H:mm[:ss]]"+fractions(".", 9)+"[ ][XXX][XX][X]") + ")"
	r := Reading{Type: tuple.Time, Fits: spelt(s, date.realDay()+date.pattern(own)+`(?:`+clock+`(?:`+zoned+`)?)?`), Value: lessOffset(wall, s, `:.*([+-][\d:]+) *\z`)}
	// Any spelling has a year of four digits. These cannot be times: a date that is none, a bare number, and 01/02/2026.
	never := `(?=\d{4}-\d\d-\d\d)(?!` + date.realDay() + date.pattern(nil) + `(?!\d))|(?:\d{1,7}|\d{9,})(?:\.\d*)?\z|\d\d?[/.-]\d\d?[/.-]`
	r.Rare = "NOT " + r.Fits + " AND " + sql.Matching(s, `(?s)^(?!`+never+`).*\d{4}`)
	if place == time.UTC {
		return r
	}
	return Either(sql.Matching(s, `:.*[Z+-]`), r, r.InZone(wall, place, true))
}

// lessOffset takes from a time the offset that a pattern finds in its text, if it finds one. As a number,
// +0530 is 40 too many minutes for each hour.
func lessOffset(wall, s, pattern string) string {
	found := "CAST(RPAD(REPLACE(" + sql.AllMatches(s, pattern, 1) + "[1], ':', ''), 5, '0') AS INT)"
	return fmt.Sprintf("TIMESTAMPADD(MINUTE, COALESCE(%s / 100 * 40 - %[1]s, 0), %s)", found, wall)
}

// InZone reads a time on a zone's clocks, unless they skip or repeat it. Of two moments, Java takes the later.
func (r Reading) InZone(wall string, place *time.Location, hasFraction bool) Reading {
	if r.Value = sql.Between(wall, place.String(), "UTC"); place == time.UTC {
		return r
	}
	shows := func(t string) string { return sql.Between(t, "UTC", place.String()) }
	whole := "FLOOR(" + wall + " TO SECOND)"
	r.Fits += " AND " + shows(r.Value) + " = " + whole
	for _, back := range calendar.StepsBack(place) {
		r.Fits += " AND " + shows(sql.Shifted(r.Value, -back)) + " <> " + whole
	}
	if hasFraction {
		r.Value = sql.FromMilliseconds(sql.Seconds(r.Value) + " * 1000 + CAST(DATE_FORMAT(" + wall + ", 'SSS') AS BIGINT)")
	}
	return r
}

// unixUnits has the milliseconds in each.
var unixUnits = map[string]string{"unix": "1000", "unix_ms": "1", "unix_us": "0.001", "unix_ns": "0.000001"}

func readUnix(s, perUnit string) Reading {
	pattern, n := `[+-]?\d{1,19}(?:\.\d{0,9})?`, "FLOOR(TRY_CAST(TRIM("+s+") AS DECIMAL(28, 9)) * "+perUnit+")"
	if perUnit == "1" {
		pattern, n = `-\d{1,18}|\+?\d{1,18}(?:\.\d*)?`, "TRY_CAST("+s+" AS BIGINT)"
	}
	return Reading{
		tuple.Time, spelt(s, pattern) + " AND NOT (" + sql.OutsideTimes(n) + ")", sql.FromMilliseconds(n),
		"NOT " + spelt(s, pattern) + " AND " + sql.Matching(s, `^`+anySpace+`[+-]?\.?\d[\d.eE+-]*`+anySpace+`\z`),
	}
}
