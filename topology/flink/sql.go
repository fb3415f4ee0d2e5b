package flink

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"
	"unicode"

	"tridentctl/plugins/decimal"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr"
)

// name quotes an identifier, which must hold no control character.
func name(s string) string { return "`" + strings.ReplaceAll(s, "`", "``") + "`" }

// text quotes a string.
func text(s string) string {
	quoted := "'" + strings.ReplaceAll(s, "'", "''") + "'"
	if !strings.ContainsFunc(s, isUnprintable) {
		return quoted
	}
	var escaped strings.Builder
	for _, r := range quoted {
		if r == '\\' || isUnprintable(r) {
			fmt.Fprintf(&escaped, `\%04X`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return "U&" + escaped.String()
}

func isUnprintable(r rune) bool { return r <= 0xFFFF && r != ' ' && !unicode.IsPrint(r) }

func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if isUnprintable(r) {
			return ' '
		}
		return r
	}, s)
}

func comment(s string) string {
	if s == "" {
		return ""
	}
	return "-- " + printable(s) + "\n"
}

// names is a set of identifiers that are taken.
type names map[string]bool

// fresh takes a name like the wanted one, and quotes it.
func (n names) fresh(wanted string) string {
	wanted = printable(wanted)
	chosen := wanted
	for i := 2; n[chosen]; i++ {
		chosen = wanted + "_" + strconv.Itoa(i)
	}
	n[chosen] = true
	return name(chosen)
}

func namesOf(schemas ...tuple.Schema) names {
	taken := names{}
	for _, schema := range schemas {
		for _, f := range schema {
			taken[f.Name] = true
		}
	}
	return taken
}

// sqlTypes lacks the types that Flink SQL cannot hold.
var sqlTypes = func() map[tuple.Type]string {
	types := map[tuple.Type]string{tuple.Nil: "STRING", tuple.String: "STRING", tuple.Int: "BIGINT", tuple.Float: "DOUBLE", tuple.Bool: "BOOLEAN"}
	for scale := range decimal.MaxDigits + 1 {
		types[tuple.DecimalOf(scale)] = fmt.Sprintf("DECIMAL(%d, %d)", decimal.MaxDigits, scale)
	}
	for elem, typ := range maps.Clone(types) {
		types[tuple.ListOf(elem)] = "ARRAY<" + typ + ">"
	}
	types[tuple.Time], types[expr.Duration] = "TIMESTAMP(3)", "BIGINT"
	return types
}()

func cast(value, to string) string { return "CAST(" + value + " AS " + to + ")" }

// failure is a value that fails the job when it is reached, with the message in the
// root cause. SQL has no other way to raise an error.
func failure(message, as string) string { return cast(cast(text(message), "INT"), as) }

// wide gives an int room to overflow, and narrow then fails if it has. A direct cast would wrap,
// and the planner makes two casts one unless something stands between them.
func wide(value string) string   { return cast(value, "DECIMAL(19)") }
func narrow(value string) string { return cast("TRIM("+cast(value, "STRING")+")", "BIGINT") }

const day = 24 * time.Hour

func isInterval(d time.Duration) bool { return d%time.Millisecond == 0 && d.Abs() <= 999*day }

func interval(d time.Duration) string {
	if d < 0 {
		return "-" + interval(-d)
	}
	for _, unit := range []struct {
		name string
		size time.Duration
	}{{"DAY", day}, {"HOUR", time.Hour}, {"MINUTE", time.Minute}, {"SECOND", time.Second}} {
		if d%unit.size == 0 && d/unit.size < 100 {
			return fmt.Sprintf("INTERVAL '%d' %s", d/unit.size, unit.name)
		}
	}
	return fmt.Sprintf("INTERVAL '%d %s' DAY(3) TO SECOND(3)", d/day, time.Time{}.Add(d%day).Format("15:04:05.000"))
}

// shifted adds a duration to a time.
func shifted(t string, by time.Duration) string {
	switch {
	case by < 0:
		return t + " - " + interval(-by)
	case by > 0:
		return t + " + " + interval(by)
	}
	return t
}

// selectList lays out a SELECT, on one line if it is short.
func selectList(items []string) string {
	if line := strings.Join(items, ", "); len(line) <= 100 {
		return "SELECT " + line
	}
	return "SELECT\n  " + strings.Join(items, ",\n  ")
}

func as(value, quotedName string) string {
	if value == quotedName {
		return value
	}
	return value + " AS " + quotedName
}
