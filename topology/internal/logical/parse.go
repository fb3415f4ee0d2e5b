package logical

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"tridentctl/plugins/decimal"
	"tridentctl/plugins/tuple"
)

// ErrOtherRows means that a signature has another key, or is of another kind of table.
var ErrOtherRows = errors.New("the signature is not of such rows")

const typePattern = `(?:list of )*(?:nil|string|int|float|bool|time|json|bytes|list|decimal\(\d+\))`

// ParseAlike reads the text of a signature that has the same key as s, and has calls if s has.
func (s Rows) ParseAlike(text string) (Rows, error) {
	parsed := Rows{Key: s.Key}
	list, _ := strings.CutPrefix(text, strings.TrimSuffix(parsed.String(), "]"))
	list = strings.TrimSuffix(list, "]")
	if len(s.Calls) > 0 {
		parsed.Calls = parseCalls(list)
	} else {
		parsed.Values = parseFields(list)
	}
	if parsed.String() != text {
		return Rows{}, ErrOtherRows
	}
	return parsed, nil
}

func parseFields(list string) (fields tuple.Schema) {
	for _, match := range regexp.MustCompile(`(?s)(.*?): (`+typePattern+`)(?:, |$)`).FindAllStringSubmatch(list, -1) {
		fields = append(fields, tuple.Field{Name: match[1], Type: parseType(match[2])})
	}
	return fields
}

func parseCalls(list string) (calls []Call) {
	typeName := regexp.MustCompile(typePattern)
	for _, item := range splitOutsideBrackets(list, ", ") {
		text := splitOutsideBrackets(item, " ")[0]
		_, arguments, _ := strings.Cut(strings.TrimSuffix(text, ")"), "(")
		names, types := splitOutsideBrackets(arguments, ", "), typeName.FindAllString(item[len(text):], -1)
		if !strings.HasSuffix(text, ")") {
			return nil
		}
		call := Call{Text: text}
		for i := range min(len(names), len(types)) {
			call.Arguments = append(call.Arguments, tuple.Field{Name: names[i], Type: parseType(types[i])})
		}
		calls = append(calls, call)
	}
	return calls
}

// splitOutsideBrackets cuts canonical expressions apart. Their strings are in double quotes.
func splitOutsideBrackets(text, separator string) (items []string) {
	start, depth := 0, 0
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '"':
			quoted, _ := strconv.QuotedPrefix(text[i:])
			i += max(len(quoted)-1, 0)
		case strings.IndexByte("([{", text[i]) >= 0:
			depth++
		case strings.IndexByte(")]}", text[i]) >= 0:
			depth--
		case depth == 0 && strings.HasPrefix(text[i:], separator):
			items, start = append(items, text[start:i]), i+len(separator)
		}
	}
	return append(items, text[start:])
}

// parseType undoes tuple.Type.String, and gives Nil for any other text.
func parseType(text string) tuple.Type {
	if element, isList := strings.CutPrefix(text, "list of "); isList {
		if t := parseType(element); t.CanNest() {
			return tuple.ListOf(t)
		}
	}
	types := []tuple.Type{tuple.String, tuple.Int, tuple.Float, tuple.Bool, tuple.Time, tuple.JSON, tuple.Bytes, tuple.List}
	for scale := range decimal.MaxDigits + 1 {
		types = append(types, tuple.DecimalOf(scale))
	}
	for _, t := range types {
		if t.String() == text {
			return t
		}
	}
	return tuple.Nil
}
