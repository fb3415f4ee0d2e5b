package regex

import (
	"regexp"
	"strings"
)

// globPart finds the parts of a glob. Only as a whole name is ** more than *.
var globPart = regexp.MustCompile(`(?s)[^/*?[{},\\]\*\*|\*\*/|\*\*$|\[[^\]]+\]|\\.|.`)

// OfGlob is a regular expression that matches what a glob does.
func OfGlob(glob string) string {
	depth := 0 // of braces
	return globPart.ReplaceAllStringFunc(glob, func(part string) string {
		switch wild := map[string]string{"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}[part]; {
		case wild != "":
			return wild
		case strings.HasSuffix(part, "**"):
			return regexp.QuoteMeta(strings.TrimSuffix(part, "**")) + "[^/]*"
		case part == "{":
			depth++
			return "("
		case part == "}" && depth > 0:
			depth--
			return ")"
		case part == "," && depth > 0:
			return "|"
		case strings.HasPrefix(part, "[!"), strings.HasPrefix(part, "[^"):
			return "[^" + part[2:len(part)-1] + "/]"
		case len(part) > 1 && part[0] == '[':
			return part
		}
		return regexp.QuoteMeta(strings.TrimPrefix(part, `\`))
	})
}
