package config

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"
)

// checkScalar reads the text by the declared type, whatever YAML would take it for.
func (n *node) checkScalar(shape Shape) {
	switch {
	case n.broken:
		return
	case n.kind != yaml.ScalarNode:
		if !n.rejectCollection(shape) {
			n.mismatch(shape.describe(), "")
		}
		return
	case n.isEmpty():
		n.reject("required", n.name+" needs a value", "")
		return
	}
	text := strings.TrimSpace(n.text)
	ok, hint := true, ""
	switch shape.Kind {
	case IntKind:
		n.integer, ok = parseInt(text)
		ok = ok && (shape.Range == nil || shape.Range.Min <= n.integer && n.integer <= shape.Range.Max)
	case FloatKind:
		n.float, ok = parseFloat(text)
	case BoolKind:
		n.integer, ok = booleans[strings.ToLower(text)]
	case DurationKind:
		length, negative := strings.CutPrefix(text, "-")
		if n.integer, ok = parseDuration(length); negative {
			n.integer, ok = -n.integer, ok && shape.Signed
		}
		hint = "write a number and a unit, as in 500ms, 10s, 5m, 2h or 30d"
	case SizeKind:
		n.integer, ok = ParseSize(text)
		hint = "write bytes, or a number and a unit, as in 64KiB, 16MiB or 1GB"
	case ExpressionKind:
		n.rejectCutExpression()
	case StringKind:
		n.warnOfCutText()
	case PathKind:
		n.warnOfCutText()
		ok = text != ""
	case EnumKind:
		if !slices.Contains(shape.Values, n.text) {
			n.reject("type", fmt.Sprintf("%s cannot be %.60q%s", n.name, n.text, Suggest(n.text, shape.Values)),
				"it is one of: "+Listing(shape.Values))
		}
	}
	if !ok {
		n.integer = 0
		n.mismatch(shape.describe(), hint)
	}
}

func (s Shape) describe() string {
	switch s.Kind {
	case IntKind:
		switch {
		case s.Range == nil:
			return "a whole number"
		case s.Range.Max >= math.MaxInt32:
			return fmt.Sprintf("a whole number of at least %d", s.Range.Min)
		}
		return fmt.Sprintf("a whole number from %d to the limit of %d", s.Range.Min, s.Range.Max)
	case FloatKind:
		return "a number"
	case BoolKind:
		return "true or false"
	case ExpressionKind:
		return "an expression"
	case EnumKind:
		return "one of " + Listing(s.Values)
	case StringKind:
		return "text"
	}
	return "a " + string(s.Kind)
}

var booleans = map[string]int64{"true": 1, "yes": 1, "on": 1, "false": 0, "no": 0, "off": 0}

// parseInt reads decimal digits, so 010 is ten.
func parseInt(text string) (int64, bool) {
	i, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64)
	return i, err == nil
}

func parseFloat(text string) (float64, bool) {
	f, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return 0, false
	}
	return f, true
}

var leadingDays = regexp.MustCompile(`^(\d+(?:\.\d+)?)d(.*)$`)

func parseDuration(text string) (int64, bool) {
	text = strings.ReplaceAll(text, " ", "")
	var days time.Duration
	if m := leadingDays.FindStringSubmatch(text); m != nil {
		hours, err := time.ParseDuration(m[1] + "h")
		if err != nil || hours > math.MaxInt64/24 {
			return 0, false
		}
		days, text = 24*hours, "0s"+m[2]
	}
	rest, err := time.ParseDuration(text)
	return int64(days + rest), err == nil && rest >= 0 && days+rest >= 0
}

var sizeUnits = map[string]float64{
	"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
}

// ParseSize reads a number of bytes, such as 512, 4MB or 1.5GiB, and reports whether it is one.
func ParseSize(text string) (int64, bool) {
	text = strings.ToLower(text)
	digits := strings.TrimRight(text, "kmgtib")
	number, ok := parseFloat(strings.TrimSpace(digits))
	bytes := number * sizeUnits[text[len(digits):]]
	return int64(bytes), ok && bytes >= 1 && bytes < 1<<62
}
