package digits

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
)

func check(t *testing.T, n int64) {
	if got, want := string(AppendInt([]byte("x"), n)), "x"+strconv.FormatInt(n, 10); got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
	if got, want := string(AppendTime([]byte("x"), n)), "x"+time.Unix(0, n).UTC().Format(time.RFC3339Nano); got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
	if got, want := string(AppendPadded(nil, uint64(n)%1e5, 5)), fmt.Sprintf("%05d", uint64(n)%1e5); got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

func TestAgreesWithTheStandardLibrary(t *testing.T) {
	const day = int64(24 * time.Hour)
	random := rand.New(rand.NewPCG(1, 0))
	for n := math.MinInt64 / day; n < math.MaxInt64/day; n++ {
		unit := int64(math.Pow10(random.IntN(12)))
		check(t, n*day+random.Int64N(day)/unit*unit)
	}
	for n := range int64(10_000) {
		check(t, n*10_001)
		check(t, int64(random.Uint64())>>random.IntN(64))
	}
}

func FuzzDigits(f *testing.F) {
	for _, n := range []int64{0, -1, 99_999_999, 1e8, 1e16 - 1, 1e16, math.MinInt64, math.MaxInt64} {
		f.Add(n)
	}
	f.Fuzz(check)
}
