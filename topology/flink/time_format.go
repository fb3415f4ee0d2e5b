package flink

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"tridentctl/plugins/timefmt"
	"tridentctl/topology/expr"
)

const directivesInstead = "use unix, unix_ms, or a format of %Y %m %d %H %M %S %F %T; one that is read may end in %z"

// directives has Java's letters for writing, and for reading, where padding is optional.
// Names of months and days would follow the cluster's language.
var directives = map[string][2]string{
	"%Y": {"yyyy", "yyyy"}, "%m": {"MM", "M"}, "%d": {"dd", "d"}, "%H": {"HH", "H"}, "%M": {"mm", "m"}, "%S": {"ss", "s"},
}

var formatPart = regexp.MustCompile(`%.?|[^%]+`)

func javaTimePattern(format string, reading bool) (string, error) {
	if !strings.Contains(format, "%") {
		return "", fmt.Errorf("the time format %s has no translation to Flink SQL", format)
	}
	var pattern strings.Builder
	parts := formatPart.FindAllString(strings.NewReplacer("%%", "%%", "%F", "%Y-%m-%d", "%T", "%H:%M:%S").Replace(format), -1)
	isDirective := func(i int) bool { return i >= 0 && i < len(parts) && parts[i][0] == '%' }
	for i, part := range parts {
		letters, known := directives[part]
		switch {
		case known && reading && !isDirective(i-1) && !isDirective(i+1):
			pattern.WriteString(letters[1])
		case known:
			pattern.WriteString(letters[0])
		case isDirective(i):
			return "", fmt.Errorf("%s in a time format has no translation to Flink SQL", part)
		case strings.Trim(part, "-/:., ") == "":
			pattern.WriteString(part)
		default:
			pattern.WriteString("'" + strings.ReplaceAll(part, "'", "''") + "'")
		}
	}
	return pattern.String(), nil
}

// locate returns a zone that has already been checked, or UTC for an unset variable.
func locate(zone string) *time.Location {
	loaded, err := timefmt.LoadZone(zone)
	if err != nil {
		return time.UTC
	}
	return loaded.Location()
}

// periodOf reads the period of truncate_time, which has already been checked.
func periodOf(t *expr.Term) time.Duration {
	if t.Type == expr.Duration {
		return time.Duration(t.Value.Ints[0])
	}
	program, _ := expr.Compile(fmt.Sprintf("duration(%q).Nanoseconds()", t.Value.Text(0)), nil)
	return time.Duration(program.Constant().Ints[0])
}
