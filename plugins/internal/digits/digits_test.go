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

func checkAll(t *testing.T, n int64) {
	check(t, n)
	var times Times
	for _, at := range []int64{n, n + n%1e9, n + n%1e14, n} {
		if got, want := string(times.Append(nil, at)), string(AppendTime(nil, at)); got != want {
			t.Fatalf("after %d got %s, want %s", n, got, want)
		}
	}
	short := float64(n) / math.Pow10(int(uint64(n)%9))
	for _, x := range []float64{math.Float64frombits(uint64(n)), short, math.Nextafter(short, 0), -float64(n%1e15) / 1e6} {
		if got, want := string(AppendFloat([]byte("x"), x)), "x"+strconv.FormatFloat(x, 'f', -1, 64); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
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
		checkAll(t, n*10_001)
		checkAll(t, int64(random.Uint64())>>random.IntN(64))
	}
}

func FuzzDigits(f *testing.F) {
	for _, n := range []int64{0, -1, 99_999_999, 1e8, 1e16 - 1, 1e16, math.MinInt64, math.MaxInt64} {
		f.Add(n)
	}
	f.Fuzz(checkAll)
}
