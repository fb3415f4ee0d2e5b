package terminal

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// AppendEscaped appends text with everything that could steer a terminal or break a
// line written as Go would quote it.
func AppendEscaped(dst, text []byte) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case r >= ' ' && r <= '~':
			dst = append(dst, text[0])
		case r == utf8.RuneError && size == 1:
			dst = fmt.Appendf(dst, `\x%02x`, text[0])
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			dst = append(dst, strings.Trim(strconv.QuoteRuneToASCII(r), "'")...)
		default:
			dst = append(dst, text[:size]...)
		}
		text = text[size:]
	}
	return dst
}

// Escape is AppendEscaped for strings.
func Escape(text string) string { return string(AppendEscaped(nil, []byte(text))) }

// EscapeLines is Escape for a message that has line breaks of its own.
func EscapeLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Escape(line)
	}
	return strings.Join(lines, "\n")
}

// Width returns the number of columns that escaped text takes.
func Width(text []byte) int {
	columns := 0
	for _, r := range string(text) {
		if r < utf8.RuneSelf {
			columns++
			continue
		}
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			columns += 2
		} else if !unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) {
			columns++
		}
	}
	return columns
}

// Count returns a number with its noun, as in "1 batch" or "1,200 batches".
func Count[N int | int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits + " " + many
}

// Scaled returns an amount in at most three digits, as in "950 B", "1.2 MB" or "34k rows".
func Scaled(amount float64, unit string) string {
	prefixes := []string{"", "k", "M", "G", "T", "P", "E"}
	for amount >= 999.5 && len(prefixes) > 1 {
		amount, prefixes = amount/1000, prefixes[1:]
	}
	digits := strconv.FormatFloat(amount, 'f', 0, 64)
	if amount < 9.95 && prefixes[0] != "" {
		digits = strconv.FormatFloat(amount, 'f', 1, 64)
	}
	if unit == "B" {
		return digits + " " + prefixes[0] + unit
	}
	return digits + prefixes[0] + " " + unit
}

// ShellWord returns text as one word that can be pasted into a shell.
func ShellWord(text string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:,+@%", r)
	}
	if text != "" && !strings.ContainsFunc(text, special) {
		return text
	}
	return "'" + strings.ReplaceAll(Escape(text), "'", `'\''`) + "'"
}
