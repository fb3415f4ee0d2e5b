package config

import (
	"testing"
	"time"
)

func TestScalarsAreReadByTheirDeclaredType(t *testing.T) {
	const refused = -1
	for _, c := range []struct {
		shape Shape
		want  map[string]int64
	}{
		{Int, map[string]int64{"010": 10, `"7"`: 7, "1_000": 1000, "4.7": refused, "0x10": refused, "9223372036854775808": refused, "~": refused}},
		{Bool, map[string]int64{"true": 1, "No": 0, `"false"`: 0, "1": refused}},
		{Size, map[string]int64{"4096": 4096, "64KB": 64000, "1.5 MiB": 3 << 19, "0": refused, "1MM": refused, "1e30": refused}},
		{Duration, map[string]int64{
			"500ms": 5e8, "0": 0, "30d": int64(720 * time.Hour), "1d 12h": int64(36 * time.Hour),
			"5": refused, "-5m": refused, "1d-1h": refused, "999999d": refused,
		}},
		{SignedDuration, map[string]int64{"-2d": int64(-48 * time.Hour), "5m": int64(5 * time.Minute), "--5m": refused}},
	} {
		for text, want := range c.want {
			doc := Parse("t.yaml", []byte("a: "+text), Options{})
			got := doc.Root().Get("a").As(c.shape).Int()
			if doc.HasErrors() {
				got = refused
			}
			if got != want {
				t.Errorf("%s as a %s: got %d, want %d", text, c.shape.Kind, got, want)
			}
		}
	}
}

func TestMergeKeysYieldToOwnAndEarlierKeys(t *testing.T) {
	doc := Parse("t.yaml", []byte("x: &x {a: x, b: x}\ny: &y {b: y, c: y}\nz: {<<: [*x, *y], a: z}"), Options{})
	got := ""
	for _, e := range doc.Root().Get("z").Entries() {
		got += e.Key.Text() + "=" + e.Value.Text() + " "
	}
	if got != "b=x c=y a=z " || doc.HasErrors() {
		t.Errorf("got %s with %v", got, doc.Diagnostics())
	}
}
