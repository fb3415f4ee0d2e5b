package convert

import (
	"fmt"
	"regexp"
	"strings"
)

// DirectivesInstead is the hint for a format that JavaTimePattern cannot write.
const DirectivesInstead = "use a format of %Y %m %d %H %M %S %F %T"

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

// JavaTimePattern returns the pattern with which DATE_FORMAT writes a format.
func JavaTimePattern(format string) (string, error) {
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
