package flink

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"tridentctl/plugins/timefmt"
	"tridentctl/topology/expr"
)

const directivesInstead = "use a format of %Y %m %d %H %M %S %F %T"

// directives has Java's letters for writing. Names of months and days would follow the cluster's language.
var directives = map[string]string{"%Y": "yyyy", "%m": "MM", "%d": "dd", "%H": "HH", "%M": "mm", "%S": "ss"}

var formatPart = regexp.MustCompile(`%.?|[^%]+`)

// formatParts splits a format into its directives and the texts between them.
func formatParts(format string) []string {
	return formatPart.FindAllString(strings.NewReplacer("%%", "%%", "%F", "%Y-%m-%d", "%T", "%H:%M:%S").Replace(format), -1)
}

func javaLiteral(s string) string {
	if strings.Trim(s, "-/:., ") == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", "''") + "'"
}

func javaTimePattern(format string) (string, error) {
	if !strings.Contains(format, "%") {
		return "", fmt.Errorf("the time format %s has no translation to Flink SQL", format)
	}
	var pattern strings.Builder
	for _, part := range formatParts(format) {
		switch {
		case directives[part] != "":
			pattern.WriteString(directives[part])
		case part[0] == '%':
			return "", fmt.Errorf("%s in a time format has no translation to Flink SQL", part)
		default:
			pattern.WriteString(javaLiteral(part))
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
