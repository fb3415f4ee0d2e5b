package decimal

import (
	"bytes"
	"errors"
	"math"
	"strconv"

	"tridentctl/plugins/internal/digits"
)

var (
	// ErrSyntax reports text that is not a number.
	ErrSyntax = errors.New("it is not a number")
	// ErrPlaces reports a number that the scale cannot hold exactly.
	ErrPlaces = errors.New("it has more decimal places than the scale allows")
)

// Parse reads a number such as -12.5, .5 or 1.25e3. Places beyond the scale must be zeros.
func Parse(text []byte, scale int) (Unscaled, error) {
	if x, ok := parseShort(text, scale); ok {
		return x, nil
	}
	return parse(text, scale, false)
}

// ParseRounded is Parse, but rounds half away from zero.
func ParseRounded(text []byte, scale int) (Unscaled, error) {
	if x, ok := parseShort(text, scale); ok {
		return x, nil
	}
	return parse(text, scale, true)
}

// ScaleOf returns the number of places with which a number is written: 2 for 1.10 and for
// 11e-2, and 0 for 1e3.
func ScaleOf(text []byte) (int, error) {
	n, err := split(text)
	return max(0, len(n.fraction)-n.exponent), err
}

// parseShort takes the usual spelling of a number that fits one word.
func parseShort(text []byte, scale int) (Unscaled, bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > wordDigits {
		return Unscaled{}, false
	}
	size, places := uint64(0), 0
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			size = size*10 + uint64(c-'0')
		case c == '.' && places == 0 && i < len(text)-1:
			places = len(text) - 1 - i
		default:
			return Unscaled{}, false
		}
	}
	if places > scale {
		return Unscaled{}, false
	}
	return Unscaled{lo: size}.negatedIf(negative).Rescale(scale-places, HalfAwayFromZero)
}

// written is a number's text, taken apart.
type written struct {
	negative        bool
	whole, fraction []byte
	exponent        int
}

func split(text []byte) (n written, err error) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		n.negative, text = text[0] == '-', text[1:]
	}
	n.whole, text = cutDigits(text)
	if len(text) > 0 && text[0] == '.' {
		n.fraction, text = cutDigits(text[1:])
	}
	if len(text) > 0 && text[0]|0x20 == 'e' {
		exponent, err := strconv.ParseInt(string(text[1:]), 10, 30) // clamped if out of range
		if err != nil && !errors.Is(err, strconv.ErrRange) {
			return n, ErrSyntax
		}
		n.exponent = int(exponent)
		_, text = cutDigits(bytes.TrimLeft(text[1:], "+-"))
	}
	if len(text) > 0 || len(n.whole)+len(n.fraction) == 0 {
		return n, ErrSyntax
	}
	return n, nil
}

func cutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return text[:n], text[n:]
}

func parse(text []byte, scale int, round bool) (Unscaled, error) {
	n, err := split(text)
	if err != nil {
		return Unscaled{}, err
	}
	digits := bytes.TrimLeft(append(append(make([]byte, 0, 64), n.whole...), n.fraction...), "0")
	zeros, roundsUp := n.exponent+scale-len(n.fraction), false // zeros follow the digits
	if zeros < 0 {
		kept := len(digits) + zeros
		dropped := digits[max(kept, 0):]
		if !round && len(bytes.TrimRight(dropped, "0")) > 0 {
			return Unscaled{}, ErrPlaces
		}
		digits, zeros, roundsUp = digits[:max(kept, 0)], 0, kept >= 0 && dropped[0] >= '5'
	}
	if len(digits) > MaxDigits {
		return Unscaled{}, ErrRange
	}
	var size Unscaled
	for _, c := range digits {
		size, _ = size.mulSizes(powers[1])
		size = size.wrappingAdd(Unscaled{lo: uint64(c - '0')})
	}
	size, inRange := size.Rescale(zeros, HalfAwayFromZero)
	if roundsUp {
		size, inRange = size.Add(powers[0])
	}
	if !inRange {
		return Unscaled{}, ErrRange
	}
	return size.negatedIf(n.negative), nil
}

// Format appends x with all its places and no exponent, as in -0.50.
func (x Unscaled) Format(dst []byte, scale int) []byte {
	if x.isNegative() {
		dst = append(dst, '-')
	}
	if size := x.Abs(); size.hi == 0 && scale > 0 && scale <= 8 {
		unit := uint64(math.Pow10(scale))
		return digits.AppendPadded(append(digits.AppendUint(dst, size.lo/unit), '.'), size.lo%unit, scale)
	}
	var buffer [MaxDigits + 4]byte
	at := len(buffer)
	for size, place := x.Abs(), 0; place <= scale || size != (Unscaled{}); place++ {
		if place == scale && scale > 0 {
			at--
			buffer[at] = '.'
		}
		var digit uint64
		if size.hi == 0 { // dividing by a constant is several times faster
			size.lo, digit = size.lo/10, size.lo%10
		} else {
			size, digit = size.divideSize(10)
		}
		at--
		buffer[at] = '0' + byte(digit)
	}
	return append(dst, buffer[at:]...)
}

// Float returns the float nearest to x.
func (x Unscaled) Float(scale int) float64 {
	const exactPowers = 22 // of ten, in a float
	if whole, fits := x.Int(); fits && -1<<53 <= whole && whole <= 1<<53 && scale <= exactPowers {
		return float64(whole) / math.Pow10(scale)
	}
	nearest, _ := strconv.ParseFloat(string(x.Format(make([]byte, 0, 48), scale)), 64) // every decimal is in range
	return nearest
}

// FromFloat rounds a float, half away from zero. It rounds the digits with which the float
// is written, so 2.675 gives 2.68, although its binary value is a little below 2.675.
func FromFloat(x float64, scale int) (Unscaled, error) {
	scaled := x * math.Pow10(scale)
	// The product's error is far too small to matter unless it is large or near a half.
	if nearest := math.Round(scaled); math.Abs(scaled) < 1e12 && math.Abs(scaled-nearest) < 0.499 {
		return FromInt(int64(nearest)), nil
	}
	return parse(strconv.AppendFloat(make([]byte, 0, 32), x, 'e', -1, 64), scale, true)
}
