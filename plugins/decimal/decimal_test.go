package decimal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// random favours the ends of the range, halves, and the sizes at which words fill up.
func random(r *rand.Rand) Unscaled {
	digits := make([]byte, []int{1, 3, 18, 19, 20, 37, 38, 1 + r.IntN(38)}[r.IntN(8)])
	alphabet := []string{"0123456789", "9", "05", "49"}[r.IntN(4)]
	for i := range digits {
		digits[i] = alphabet[r.IntN(len(alphabet))]
	}
	n, _ := new(big.Int).SetString([]string{"", "-"}[r.IntN(2)]+string(digits), 10)
	x, _ := FromBig(n)
	return x
}

func rat(x Unscaled, scale int) *big.Rat {
	return new(big.Rat).SetFrac(x.Big(), shifted(big.NewInt(1), scale))
}

// expected writes an exact value with so many places, rounded half away from zero.
func expected(exact *big.Rat, scale int) string {
	text := exact.FloatString(scale)
	switch digits := strings.TrimLeft(strings.NewReplacer("-", "", ".", "").Replace(text), "0"); {
	case len(digits) > MaxDigits:
		return "overflow"
	case digits == "":
		return strings.TrimPrefix(text, "-")
	}
	return text
}

func shown(x Unscaled, inRange bool, scale int) string {
	if !inRange {
		return "overflow"
	}
	return string(x.Format(nil, scale))
}

func TestArithmeticMatchesRationals(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 20_000 {
		x, y, xScale, yScale := random(r), random(r), r.IntN(20), r.IntN(20)
		a, b := rat(x, xScale), rat(y, yScale)
		check := func(what string, got Unscaled, inRange bool, exact *big.Rat, scale int) {
			if got, want := shown(got, inRange, scale), expected(exact, scale); got != want {
				t.Fatalf("%s of %s and %s: got %s, want %s", what, x.Format(nil, xScale), y.Format(nil, yScale), got, want)
			}
		}
		got, inRange := AddScaled(x, xScale, y, yScale)
		check("sum", got, inRange, new(big.Rat).Add(a, b), max(xScale, yScale))
		got, inRange = x.Mul(y)
		check("product", got, inRange, new(big.Rat).Mul(a, b), xScale+yScale)
		got, inRange = x.Rescale(yScale-2*xScale, HalfAwayFromZero)
		check("rescaling", got, inRange, rat(x, 2*xScale), yScale)
		if y.Sign() != 0 {
			got, inRange = x.Div(y, yScale+6)
			check("quotient", got, inRange, new(big.Rat).Quo(a, b), xScale+6)
		}
		floor := new(big.Int).Div(x.Big(), shifted(big.NewInt(1), 2*xScale))
		got, inRange = x.Rescale(-2*xScale, Floor)
		check("floor", got, inRange, new(big.Rat).SetInt(floor), 0)
		got, inRange = x.Neg().Rescale(-2*xScale, Ceiling)
		check("ceiling", got.Neg(), inRange, new(big.Rat).SetInt(floor), 0)
		if nearest, _ := a.Float64(); x.Float(xScale) != nearest || CompareScaled(x, xScale, y, yScale) != a.Cmp(b) {
			t.Fatalf("%s as a float, or compared with %s", x.Format(nil, xScale), y.Format(nil, yScale))
		}
	}
}

func TestASumMayLeaveTheRangeAndComeBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 300 {
		var sum Sum
		var terms []Unscaled
		exact := new(big.Rat)
		for count := range int64(40) {
			x := random(r).Abs()
			if terms = append(terms, x); count >= 20 {
				x = terms[count-20].Neg()
			}
			sum.Add(x)
			exact.Add(exact, rat(x, 0))
			stored := sum.Encode(nil)
			if again, size := DecodeSum(stored); again != sum || size != len(stored) {
				t.Fatalf("%v reads back as %v", sum, again)
			}
			total, inRange := sum.Total()
			mean, meanInRange := sum.Mean(-1-count, 1)
			got, want := shown(total, inRange, 0)+" "+shown(mean, meanInRange, 1), expected(exact, 0)+" "+expected(new(big.Rat).Quo(exact, big.NewRat(-1-count, 1)), 1)
			if got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
		}
	}
}

func TestStoredForm(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 2000 {
		x := random(r)
		stored := x.Encode(nil)
		if whole, fits := x.Int(); fits && !bytes.Equal(stored, binary.AppendVarint(nil, whole)) {
			t.Fatalf("%d is stored as %x", whole, stored)
		}
		if again, size := Decode(append(stored, 1)); again != x || size != len(stored) {
			t.Fatalf("%v reads back as %v", x, again)
		}
		if _, size := Decode(stored[:len(stored)-1]); size != 0 {
			t.Fatalf("part of %x was accepted", stored)
		}
	}
	for _, stored := range [][]byte{powers[MaxDigits].Encode(nil), bytes.Repeat([]byte{0x80}, 30)} {
		if _, size := Decode(append(stored, 0)); size != 0 {
			t.Errorf("%x was accepted", stored)
		}
	}
}

func TestFromFloatRoundsTheWrittenDigits(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 20_000 {
		x, scale := FromInt(r.Int64()>>r.IntN(60)/5*5-500).Float(r.IntN(8)), r.IntN(7)
		exact, _ := new(big.Rat).SetString(strconv.FormatFloat(x, 'f', -1, 64))
		if got, err := FromFloat(x, scale); shown(got, err == nil, scale) != expected(exact, scale) {
			t.Fatalf("%v to %d places: got %s, %v", x, scale, got.Format(nil, scale), err)
		}
	}
}

var number = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?(\d+))?$`)

func FuzzParse(f *testing.F) {
	for _, text := range strings.Fields(`0 -0.00 1.10 1.100 1.105 -1.005 .5 5. +7 . - 1e3 1E-2 5e-3 1e 1e+ 1e--2 1.2.3 1,5 NaN 0x10 1_0
		9999999999999999999 999999999999999999999999999999999999.99 999999999999999999999999999999999999.995
		1e36 0e99999999999 1e99999999999x 000000000000000000000000000000000000000001`) {
		f.Add(text, uint8(2))
	}
	f.Fuzz(func(t *testing.T, text string, places uint8) {
		scale := int(places) % (MaxDigits + 1)
		rounded, roundErr := ParseRounded([]byte(text), scale)
		x, err := Parse([]byte(text), scale)
		parts := number.FindStringSubmatch(text)
		if (parts == nil) != errors.Is(err, ErrSyntax) {
			t.Fatalf("%q: got %v", text, err)
		}
		if parts == nil || len(parts[3]) > 3 {
			return
		}
		exact, _ := new(big.Rat).SetString(text)
		if got, want := shown(rounded, roundErr == nil, scale), expected(exact, scale); got != want {
			t.Fatalf("%q: got %s, want %s", text, got, want)
		}
		if isExact := roundErr == nil && rat(rounded, scale).Cmp(exact) == 0; isExact != (err == nil) || isExact && x != rounded {
			t.Fatalf("%q: got %s, %v", text, x.Format(nil, scale), err)
		}
	})
}
