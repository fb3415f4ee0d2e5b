// Package sql spells Flink SQL: names, strings, types, times and the parts of a query. It knows
// nothing of topologies. A time is a TIMESTAMP(3) that shows UTC, and a duration a number of milliseconds.
package sql

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"tridentctl/plugins/tuple"
)

// Name quotes an identifier, which must hold no control character.
func Name(s string) string { return "`" + strings.ReplaceAll(s, "`", "``") + "`" }

// Text quotes a string.
func Text(s string) string {
	quoted := "'" + strings.ReplaceAll(s, "'", "''") + "'"
	if !strings.ContainsFunc(s, IsUnprintable) {
		return quoted
	}
	var escaped strings.Builder
	for _, r := range quoted {
		if r == '\\' || IsUnprintable(r) {
			fmt.Fprintf(&escaped, `\%04X`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return "U&" + escaped.String()
}

// Quoted finds the strings and the quoted names in SQL.
var Quoted = regexp.MustCompile("'[^']*'|(?:`[^`]*`)+")

// Size is about how many calls, operators and branches an expression has.
func Size(expression string) int {
	bare := Quoted.ReplaceAllString(expression, "")
	return strings.Count(bare, "(") + strings.Count(bare, "WHEN")
}

// IsUnprintable reports whether a character needs an escape.
func IsUnprintable(r rune) bool { return r <= 0xFFFF && r != ' ' && !unicode.IsPrint(r) }

// Printable puts a space for each character that needs an escape.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if IsUnprintable(r) {
			return ' '
		}
		return r
	}, s)
}

// Comment is one line that Flink passes over, or nothing for no text.
func Comment(s string) string {
	if s == "" {
		return ""
	}
	return "-- " + Printable(s) + "\n"
}

// Names is a set of identifiers that are taken.
type Names map[string]bool

// Fresh takes a name like the wanted one, and quotes it.
func (n Names) Fresh(wanted string) string {
	wanted = Printable(wanted)
	chosen := wanted
	for i := 2; n[chosen]; i++ {
		chosen = wanted + "_" + strconv.Itoa(i)
	}
	n[chosen] = true
	return Name(chosen)
}

// NamesOf returns the names of some fields, as taken.
func NamesOf(schemas ...tuple.Schema) Names {
	taken := Names{}
	for _, schema := range schemas {
		for _, f := range schema {
			taken[f.Name] = true
		}
	}
	return taken
}
