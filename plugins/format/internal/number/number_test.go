package number

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/decimal"
	"tridentctl/plugins/tuple"
)

// FuzzNumbers holds the word-at-a-time readers and the careful ones to strconv.
func FuzzNumbers(f *testing.F) {
	for _, seed := range []string{
		"0", "-0", "-12.5", ".5", "5.", ".", "-", "1.2.3", "12345678", "1234567.8", "-123456789.125", "9007199254740993",
		"9223372036854775807", "-9223372036854775809", "1e5", "1.23456789:", "1/", "\xb1", "",
		"9876543210987654", "-9876543210987654", "98765432109876543", "987654321098765:", "--1",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		buffer := append([]byte(text), bytes.Repeat([]byte("7"), plugins.SpareBytes)...)[:len(text)]
		cells := []tuple.Span{{End: uint32(len(text))}}
		wantInt, intErr := strconv.ParseInt(text, 10, 64)
		if got := make([]int64, 1); ReadInts(got, cells, buffer) == 1 && (intErr != nil || got[0] != wantInt) {
			t.Errorf("ReadInts gives %d", got[0])
		}
		if got := make([]int64, 1); ReadInts(got, cells, buffer) != readIntsPlain(got, cells, buffer) {
			t.Error("ReadInts and its plain twin do not take the same cells")
		}
		if got, err := (Style{}).ParseInt(buffer); intErr == nil && (err != nil || got != wantInt) {
			t.Errorf("ParseInt gives %d, %v", got, err)
		}
		wantDecimal, decimalErr := decimal.Parse(buffer, 2)
		if got := make([]decimal.Unscaled, 1); ReadDecimals(got, cells, buffer, '.', 2) == 1 && (decimalErr != nil || got[0] != wantDecimal) {
			t.Errorf("ReadDecimals gives %s", got[0].Format(nil, 2))
		}
		if got, err := (Style{}).ParseDecimal(buffer, 2); decimalErr == nil && (err != nil || got != wantDecimal) {
			t.Errorf("ParseDecimal gives %s, %v", got.Format(nil, 2), err)
		}
		want, floatErr := strconv.ParseFloat(text, 64)
		isRight := func(x float64) bool { return floatErr == nil && math.Float64bits(x) == math.Float64bits(want) }
		if got := make([]float64, 1); ReadFloats(got, cells, buffer, '.') == 1 && !isRight(got[0]) {
			t.Errorf("ReadFloats gives %v", got[0])
		}
		isFloat := floatErr == nil && strings.Trim(text, "0123456789+-.eE") == ""
		if got, err := (Style{}).ParseFloat(buffer); !strings.Contains(text, "\u2212") && (isFloat != (err == nil) || isFloat && !isRight(got)) {
			t.Errorf("ParseFloat gives %v, %v", got, err)
		}
	})
}
