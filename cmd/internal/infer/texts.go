package infer

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins/timefmt"
)

// numericDate matches a date whose order is not known, with its separator, year and clock.
var numericDate = lazily(`^\d\d?([-/.])\d\d?[-/.](\d{4}|\d\d)(?:(T|,? )\d\d?:\d\d(:\d\d)?( ?[AaPp][Mm])?)?$`)

// typeTexts makes a string field a time if every value is one, and otherwise sees whether it is a label.
func (f *Field) typeTexts(values []string) {
	if len(values) == 0 {
		return
	}
	switch parts := numericDate().FindStringSubmatch(values[0]); {
	case parts != nil:
		f.typeDates(values, parts)
	case !isDigits(values[0]) && allTimes("", values):
		f.Type, f.Note = "time", ""
	default:
		distinct := map[string]bool{}
		for _, value := range values {
			distinct[value] = true
		}
		f.Label = len(distinct) > 1 && len(distinct) < len(values) && len(distinct) <= 10+len(values)/10
	}
}

func (f *Field) typeDates(values, parts []string) {
	separator, year := parts[1], "%Y"
	if len(parts[2]) == 2 {
		year = "%y"
	}
	rest := separator + year + clockPattern(parts[3], parts[4], parts[5])
	orders := slices.DeleteFunc([]string{"%d" + separator + "%m" + rest, "%m" + separator + "%d" + rest},
		func(format string) bool { return !allTimes(format, values) })
	switch {
	case len(orders) == 0:
		f.Note = "no one format of date fits every value"
	case len(orders) > 1:
		f.Note = fmt.Sprintf("day or month first? write {type: time, format: %q}, or %q", orders[0], orders[1])
	case year == "%y":
		f.Note = fmt.Sprintf("the year is unclear; it may be {type: time, format: %q}", orders[0])
	default:
		f.Type, f.Format, f.Note = "time", orders[0], ""
	}
}

func clockPattern(separator, seconds, half string) string {
	if separator == "" {
		return ""
	}
	minutes := ":%M"
	if seconds != "" {
		minutes += ":%S"
	}
	if half != "" {
		return separator + "%I" + minutes + half[:len(half)-len("am")] + "%p"
	}
	return separator + "%H" + minutes
}

func allTimes(format string, values []string) bool {
	reader, err := timefmt.New(format, "")
	return err == nil && !slices.ContainsFunc(values, func(value string) bool {
		_, err := reader.Parse([]byte(value))
		return err != nil && strings.TrimSpace(value) != ""
	})
}
