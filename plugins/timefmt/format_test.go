package timefmt

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func mustNew(t testing.TB, format, zone string) *Format {
	t.Helper()
	f, err := New(format, zone)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func utc(ns int64) string { return time.Unix(0, ns).UTC().Format(time.RFC3339Nano) }

// Each line is a format, a zone, a text, and its time or part of its error.
const parseCases = `
||2024-03-05|2024-03-05T00:00:00Z
|| 2024-03-05 14:30 |2024-03-05T14:30:00Z
||2024-03-05t14:30:01,25z|2024-03-05T14:30:01.25Z
||2024-03-05T14:30:01.1234567891+05:30|2024-03-05T09:00:01.123456789Z
||2024-03-05 14:30:00+01|2024-03-05T13:30:00Z
||2024-03-05 14:30:00 +0100 CET|2024-03-05T13:30:00Z
||20240305T143000Z|2024-03-05T14:30:00Z
||2024-03-05T24:00:00|2024-03-06T00:00:00Z
||2024/3/5 2:30 pm|2024-03-05T14:30:00Z
||5 Mar 2024|2024-03-05T00:00:00Z
||March 5th, 2024 at 12:05 AM|2024-03-05T00:05:00Z
||05-SEPT-2024|2024-09-05T00:00:00Z
||Tue, 05 Mar 2024 14:30:00 GMT|2024-03-05T14:30:00Z
||Tue Mar  5 14:30:00 UTC 2024|2024-03-05T14:30:00Z
||Tue Mar  5 14:30:00 2024|2024-03-05T14:30:00Z
||Tue Mar 05 2024 14:30:00 GMT+0100 (Central European Time)|2024-03-05T13:30:00Z
||05/Mar/2024:14:30:00 -0700|2024-03-05T21:30:00Z
||01/02/2024|set format: "%d/%m/%Y" or "%m/%d/%Y"
||25.12.24 10:00:00|set format: "%d.%m.%y %H:%M:%S"
||12/25/2024 1:00 PM|set format: "%m/%d/%Y %I:%M %p"
||05-Mar-24|set format
||March 2024|set format
||2024-03-05 13:00 PM|set format
||2024-03-05 junk|set format
||1709649000|unix
||45356|spreadsheet's count of days
||45356.6041667|spreadsheet's count of days
||2023-02-29|no such day
||2024-03-05 25:00|no such time
||9999-12-31|1678 to 2261
||2024-03-05 14:30 EST|abbreviation "EST"
|Europe/Paris|2024-07-01 12:00|2024-07-01T10:00:00Z
|Europe/Paris|2024-03-31 02:30|never occurs
|Europe/Paris|2024-03-31 03:00|2024-03-31T01:00:00Z
|Europe/Paris|2024-10-27 02:30|occurs twice
|Europe/Paris|2024-10-27 02:30 CET|2024-10-27T01:30:00Z
|Europe/Paris|2024-10-27 02:30+02:00|2024-10-27T00:30:00Z
unix||-1.5|1969-12-31T23:59:58.5Z
unix||1.709649e9|2024-03-05T14:30:00Z
unix||1709649000000|check the unit
unix||-|must be a number
unix_ms||1709649000123.456789|2024-03-05T14:30:00.123456789Z
unix_ns||99999999999999999999|1678 to 2261
%d/%m/%Y||29/02/2024|2024-02-29T00:00:00Z
%-d/%-m/%Y||1/3/2024|2024-03-01T00:00:00Z
%d/%m/%Y||31/02/2024|no such day
%d/%m/%Y||31/04/24|no such day
%d/%m/%Y||2024-03-05|does not match
%Y %j||2023 366|no such day
%Y %j||2023 060|2023-03-01T00:00:00Z
%F %T||2015-06-30 23:59:60|2015-07-01T00:00:00Z
%F %R %z|Asia/Tokyo|2024-03-05 14:30 +0100|2024-03-05T13:30:00Z
%F %R %Z||2024-03-05 14:30 PST|abbreviation "PST"
%F %R %Z|America/New_York|2024-11-03 01:30 EST|2024-11-03T06:30:00Z
%F %R|America/New_York|2024-11-03 01:30|occurs twice
%b %d||Mar 05|no year
%F %I:%M||2024-03-05 02:30|no %p`

func TestParse(t *testing.T) {
	for line := range strings.Lines(strings.TrimSpace(parseCases)) {
		c := strings.Split(strings.TrimSpace(line), "|")
		ns, err := mustNew(t, c[0], c[1]).Parse([]byte(c[2]))
		if err == nil && utc(ns) != c[3] || err != nil && (strings.HasSuffix(c[3], "Z") || !strings.Contains(err.Error(), c[3])) {
			t.Errorf("%q: got %s, %v", c, utc(ns), err)
		}
	}
}

func TestNewRefuses(t *testing.T) {
	for _, c := range [][2]string{{"yyyy-MM-dd", ""}, {"%Y-%Q", ""}, {"%Y%", ""}, {"", "Paris"}, {"", "Local"}} {
		if _, err := New(c[0], c[1]); err == nil {
			t.Errorf("%q is accepted", c)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for _, format := range []string{"", "unix", "unix_ms", "unix_us", "unix_ns", "%d/%m/%Y %T.%f %::z"} {
		f := mustNew(t, format, "America/New_York")
		for range 2000 {
			want := (r.Int64N(18e15) - 9e15) * 1000
			text := f.Append(nil, want)
			if got, err := f.Parse(text); got != want || err != nil {
				t.Fatalf("%q: %d is written %s and read as %d, %v", format, want, text, got, err)
			}
		}
	}
}

func TestTruncate(t *testing.T) {
	for _, c := range []struct {
		zone, at string
		size     time.Duration
		want     string
	}{
		{"", "1969-12-31T23:59:59.5Z", time.Hour, "1969-12-31T23:00:00Z"},
		{"Asia/Kolkata", "2024-03-05T14:10:00Z", time.Hour, "2024-03-05T13:30:00Z"},
		{"Europe/Paris", "2024-10-27T22:59:00Z", 24 * time.Hour, "2024-10-26T22:00:00Z"},
		{"Europe/Paris", "2024-10-27T00:30:00Z", time.Hour, "2024-10-27T00:00:00Z"},
		{"Europe/Paris", "2024-10-27T01:30:00Z", time.Hour, "2024-10-27T01:00:00Z"},
		{"America/Sao_Paulo", "2018-11-04T12:00:00Z", 24 * time.Hour, "2018-11-04T03:00:00Z"}, // no midnight
		{"America/Havana", "2024-11-03T12:00:00Z", 24 * time.Hour, "2024-11-03T04:00:00Z"},    // two midnights
	} {
		f := mustNew(t, "", c.zone)
		at, _ := f.Parse([]byte(c.at))
		if got, err := f.zone.Truncate(at, int64(c.size)); utc(got) != c.want || err != nil {
			t.Errorf("%+v: got %s, %v", c, utc(got), err)
		}
	}
}

var common = [][2]string{
	{"unix_ms", "1709649000123"}, {"unix", "1709649000.123"}, {"", "2024-03-05T14:30:00.123Z"},
	{"", "05/Mar/2024:14:30:00 -0700"},
}

func TestCommonFormsDoNotAllocate(t *testing.T) {
	for _, c := range common {
		f, text := mustNew(t, c[0], ""), []byte(c[1])
		if allocations := testing.AllocsPerRun(5, func() { _, _ = f.Parse(text) }); allocations > 0 {
			t.Errorf("%q allocates %v times", c, allocations)
		}
	}
}

func FuzzParse(f *testing.F) {
	for line := range strings.Lines(strings.TrimSpace(parseCases)) {
		c := strings.Split(line, "|")
		f.Add(c[0], c[2])
	}
	f.Fuzz(func(t *testing.T, format, text string) {
		compiled, err := New(format, "")
		if err != nil {
			return
		}
		got, err := compiled.Parse([]byte(text))
		if err != nil {
			return
		}
		if want, err := time.Parse(time.RFC3339Nano, text); !InRange(got) || format == "" && err == nil && got != want.UnixNano() {
			t.Fatalf("got %s", utc(got))
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for _, c := range append(common, [2]string{"%d/%m/%Y %T", "05/03/2024 14:30:00"}) {
		f, text := mustNew(b, c[0], ""), []byte(c[1])
		b.Run(c[1], func(b *testing.B) {
			for b.Loop() {
				_, _ = f.Parse(text)
			}
		})
	}
}
