package number

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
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
		checkFloatTwins(t, []string{"1.5", text, "-20", text}, '.')
		isFloat := floatErr == nil && strings.Trim(text, "0123456789+-.eE") == ""
		if got, err := (Style{}).ParseFloat(buffer); !strings.Contains(text, "\u2212") && (isFloat != (err == nil) || isFloat && !isRight(got)) {
			t.Errorf("ParseFloat gives %v, %v", got, err)
		}
	})
}

func checkFloatTwins(t *testing.T, texts []string, point byte) {
	t.Helper()
	var buffer []byte
	var cells []tuple.Span
	for _, text := range texts {
		cells = append(cells, tuple.Span{Start: uint32(len(buffer)), End: uint32(len(buffer) + len(text))})
		buffer = append(buffer, text...)
	}
	buffer = slices.Grow(buffer, plugins.SpareBytes)
	got, want := make([]float64, len(cells)), make([]float64, len(cells))
	got, want = got[:ReadFloats(got, cells, buffer, point)], want[:readFloatsPlain(want, cells, buffer, point)]
	if !slices.EqualFunc(got, want, func(x, y float64) bool { return math.Float64bits(x) == math.Float64bits(y) }) {
		t.Fatalf("%q are read as %v, and by the plain twin as %v", texts, got, want)
	}
}

func TestReadFloatsAgreesWithItsPlainTwin(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 50_000 {
		texts, point := make([]string, 5), ".,"[r.IntN(2)]
		for i := range texts {
			text := []byte(strconv.Itoa(1e9 + r.IntN(1e9)))[1:][:1+r.IntN(9)]
			text[r.IntN(len(text))] = []byte{point, '0'}[r.IntN(2)]
			text[0] = []byte{text[0], '-'}[r.IntN(2)]
			if r.IntN(10) == 0 {
				text[r.IntN(len(text))] = "-.,/: e\xb1"[r.IntN(8)]
			}
			texts[i] = string(text)
		}
		checkFloatTwins(t, texts, point)
	}
}
