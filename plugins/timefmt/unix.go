package timefmt

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
)

var (
	errNotNumber = errors.New("a unix time must be a number")
	errUnixRange = fmt.Errorf("%w; check the unit in format: unix, unix_ms, unix_us or unix_ns", ErrRange)
)

func isDigit(c byte) bool { return c-'0' < 10 }

// parseUnix works on the decimal digits, since a float64 cannot hold nanoseconds.
func parseUnix(text []byte, unit int64) (int64, error) {
	sign := int64(1)
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		if text[0] == '-' {
			sign = -1
		}
		text = text[1:]
	}
	var whole uint64
	i := 0
	for ; i < len(text) && i < 19 && isDigit(text[i]); i++ {
		whole = whole*10 + uint64(text[i]-'0')
	}
	if i == 0 || i < len(text) {
		ns, err := parseDecimal(text, unit)
		return checkUnix(sign*ns, err)
	}
	if whole > uint64(math.MaxInt64/unit) {
		return 0, errUnixRange
	}
	return checkUnix(sign*int64(whole)*unit, nil)
}

func checkUnix(ns int64, err error) (int64, error) {
	if err == nil && !InRange(ns) {
		return 0, errUnixRange
	}
	return ns, err
}

// parseDecimal reads digits with an optional fraction and exponent, dropping
// what is finer than a nanosecond.
func parseDecimal(text []byte, unit int64) (int64, error) {
	places := 0
	if e := bytes.IndexAny(text, "eE"); e >= 0 {
		exponent, err := strconv.ParseInt(string(text[e+1:]), 10, 10)
		if err != nil {
			return 0, errNotNumber
		}
		text, places = text[:e], int(exponent)
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	var buffer [40]byte
	digits := append(append(buffer[:0], whole...), fraction...)
	if len(digits) == 0 || bytes.ContainsFunc(digits, func(r rune) bool { return r < '0' || r > '9' }) {
		return 0, errNotNumber
	}
	for places += len(whole); unit > 1; unit /= 10 {
		places++
	}
	var ns int64
	for i := range places {
		if ns > math.MaxInt64/10-1 {
			return 0, errUnixRange
		}
		if ns *= 10; i < len(digits) {
			ns += int64(digits[i] - '0')
		}
	}
	return ns, nil
}

func appendUnix(dst []byte, ns, unit int64) []byte {
	if ns < 0 {
		dst, ns = append(dst, '-'), -ns
	}
	dst = strconv.AppendInt(dst, ns/unit, 10)
	if ns %= unit; ns != 0 {
		dst = append(dst, '.')
	}
	for ; ns > 0; ns %= unit {
		unit /= 10
		dst = append(dst, byte('0'+ns/unit))
	}
	return dst
}
