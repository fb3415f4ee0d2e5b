// Package number parses numbers: the usual spellings a column at a time, and the rest one by one.
package number

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	errFraction  = errors.New("it is not a whole number")
	errIntRange  = errors.New("it does not fit in 64 bits; read it as a string")
	errTooLarge  = errors.New("it is too large for a float")
	errRounded   = errors.New("its last digits are lost, as when a spreadsheet saves a long number; export the column as text")
	errNotNumber = errors.New("it is not a number; to keep such values, read the field as a string and convert it with `each`")
	errGrouped   = errors.New("the mark may be a decimal point or separate thousands; set `decimal` or `thousands`")
)

// Style is how numbers are written. The zero value is JSON's way, and has no options.
type Style struct {
	HasOptions bool // errors may advise `decimal` and `thousands`
	Decimal    byte // 0 if the user did not say
	Thousands  rune
}

// PlainMark returns the ASCII form of a mark that typesetters have others for.
func PlainMark(c rune) rune {
	switch c {
	case '\u00a0', '\u2009', '\u202f':
		return ' '
	case '\u2019':
		return '\''
	case '\u2212':
		return '-'
	}
	return c
}

// Point returns the decimal mark.
func (s Style) Point() byte { return cmp.Or(s.Decimal, '.') }

// parts is a number taken apart.
type parts struct {
	negative                  bool
	whole, fraction, exponent []byte
}

func (s Style) split(text []byte) (parts, error) {
	plain := text
	if bytes.ContainsFunc(text, func(c rune) bool { return c >= utf8.RuneSelf }) {
		plain = bytes.Map(PlainMark, text)
	}
	var n parts
	rest := skipSign(plain)
	n.negative = len(plain) > 0 && plain[0] == '-'
	n.whole, rest = s.cutWhole(rest)
	if len(rest) > 0 && rest[0] == s.Point() {
		n.fraction, rest = cutDigits(rest[1:])
	}
	if len(rest) > 0 && rest[0]|0x20 == 'e' {
		if digits, after := cutDigits(skipSign(rest[1:])); len(digits) > 0 {
			n.exponent, rest = rest[1:len(rest)-len(after)], after
		}
	}
	switch {
	case len(rest) == 0 && len(n.whole)+len(n.fraction) > 0:
		return n, nil
	case s.HasOptions && len(bytes.Trim(skipSign(plain), "0123456789,. '")) == 0 && bytes.ContainsAny(plain, "0123456789"):
		return n, adviseMarks(string(skipSign(plain)))
	default:
		return n, errNotNumber
	}
}

// adviseMarks names each setting of `decimal` and `thousands` that would read these digits and marks.
func adviseMarks(text string) error {
	var settings []string
	for _, point := range []byte(".,") {
		for _, thousands := range []rune{0, ',', '.', ' ', '\''} {
			if thousands == rune(point) {
				continue
			}
			if _, err := (Style{Decimal: point, Thousands: thousands}).split([]byte(text)); err != nil {
				continue
			}
			setting := fmt.Sprintf(`decimal: "%c"`, point)
			if thousands != 0 {
				setting += fmt.Sprintf(` and thousands: "%c"`, thousands)
			}
			settings = append(settings, setting)
			break
		}
	}
	if settings == nil {
		return errNotNumber
	}
	return fmt.Errorf("`decimal` and `thousands` do not fit it; beside `fields`, set %s", strings.Join(settings, ", or "))
}

// cutWhole takes the digits before the point. Groups must be those of 1,234,567
// or of 12,34,567, so that a decimal comma is not taken for one.
func (s Style) cutWhole(text []byte) (digits, rest []byte) {
	first, afterFirst := cutDigits(text)
	if s.Thousands == 0 || len(first) == 0 || len(first) > 3 || first[0] == '0' {
		return first, afterFirst
	}
	digits, rest = first[:len(first):len(first)], afterFirst
	last := 3
	for len(rest) > 0 && rune(rest[0]) == s.Thousands && (last == 2 || last == 3) {
		var group []byte
		group, rest = cutDigits(rest[1:])
		digits, last = append(digits, group...), len(group)
	}
	if last != 3 {
		return first, afterFirst
	}
	return digits, rest
}

func skipSign(text []byte) []byte {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[1:]
	}
	return text
}

// IsDigit reports whether c is an ASCII digit.
func IsDigit(c byte) bool { return c-'0' <= 9 }

func cutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && IsDigit(text[n]) {
		n++
	}
	return text[:n], text[n:]
}

// appendSize appends the number without its sign, in the plain spelling.
func (n parts) appendSize(dst []byte) []byte {
	dst = append(append(append(dst, n.whole...), '.'), n.fraction...)
	if n.exponent != nil {
		dst = append(append(dst, 'e'), n.exponent...)
	}
	return dst
}

// ParseFloat reads a float, correctly rounded.
func (s Style) ParseFloat(text []byte) (float64, error) {
	n, err := s.split(text)
	if err != nil {
		return 0, err
	}
	x, err := strconv.ParseFloat(string(n.appendSize(make([]byte, 0, 32))), 64)
	if err != nil {
		return 0, errTooLarge
	}
	if n.negative {
		x = -x
	}
	return x, nil
}

// ParseInt reads a whole number, which may be written with a fraction of zeros or an exponent.
func (s Style) ParseInt(text []byte) (int64, error) {
	n, err := s.split(text)
	if err != nil {
		return 0, err
	}
	// 1.000 is one in London and a thousand in Berlin.
	if s.HasOptions && s.Decimal == 0 && s.Thousands == 0 && n.looksGrouped() {
		return 0, errGrouped
	}
	return n.toInt()
}

func (n parts) looksGrouped() bool {
	return len(n.fraction) == 3 && n.exponent == nil && len(n.whole) > 0 && len(n.whole) <= 3 && n.whole[0] != '0'
}

// mostUnrounded is the most digits of a whole number that spreadsheets write in full.
const mostUnrounded = 11

func (n parts) toInt() (int64, error) {
	const mostDigits = 19
	digits := bytes.TrimLeft(append(append(make([]byte, 0, 32), n.whole...), n.fraction...), "0")
	exponent := int64(0)
	if n.exponent != nil {
		exponent, _ = strconv.ParseInt(string(n.exponent), 10, 32) // clamped if out of range
	}
	switch zeros := exponent - int64(len(n.fraction)); {
	case len(digits) == 0:
		return 0, nil
	case zeros < int64(len(bytes.TrimRight(digits, "0"))-len(digits)):
		return 0, errFraction
	case int64(len(digits))+zeros > mostDigits:
		return 0, errIntRange
	case zeros > 0 && int64(len(digits))+zeros > mostUnrounded:
		return 0, errRounded
	case zeros > 0:
		digits = append(digits, "0000000000"[:zeros]...)
	default:
		digits = digits[:int64(len(digits))+zeros]
	}
	size, err := strconv.ParseUint(string(digits), 10, 64)
	switch {
	case err == nil && n.negative && size <= 1<<63:
		return -int64(size), nil
	case err == nil && size < 1<<63:
		return int64(size), nil
	default:
		return 0, errIntRange
	}
}
