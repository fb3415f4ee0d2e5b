package timefmt

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestCalendarPeriods(t *testing.T) {
	for _, c := range []struct {
		period         Period
		zone, at, want string
	}{
		{Week, "", "2026-01-04T23:59:59Z", "2025-12-29T00:00:00Z"},
		{Week, "", "1969-12-31T00:00:00Z", "1969-12-29T00:00:00Z"},
		{Week, "Europe/Paris", "2026-03-29T22:00:00Z", "2026-03-29T22:00:00Z"},
		{Month, "", "2024-02-29T12:00:00Z", "2024-02-01T00:00:00Z"},
		{Quarter, "Asia/Tokyo", "2026-03-31T15:00:00Z", "2026-03-31T15:00:00Z"},
		{Year, "America/New_York", "2026-01-01T04:59:59Z", "2025-01-01T05:00:00Z"},
		{Month, "America/Asuncion", "2017-10-15T00:00:00Z", "2017-10-01T04:00:00Z"}, // midnight is skipped
		{Month, "America/St_Johns", "2009-11-01T02:45:00Z", "2009-11-01T02:30:00Z"}, // 00:01 went back to 23:01
	} {
		zone, _ := LoadZone(c.zone)
		at, _ := time.Parse(time.RFC3339, c.at)
		ns, err := NewCalendar(c.period, zone).Truncate(at.UnixNano())
		if got := time.Unix(0, ns).UTC().Format(time.RFC3339); got != c.want || err != nil {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}

func TestEveryTimeIsInItsPeriod(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"UTC", "Pacific/Apia", "America/Havana", "America/St_Johns", "Australia/Lord_Howe"} {
		zone, _ := LoadZone(name)
		for _, period := range []Period{Week, Month, Quarter, Year} {
			c := NewCalendar(period, zone)
			for range 500 {
				at := c.Start(c.Number(random.Int64N(4e18)-1e18)) + random.Int64N(4e12)*random.Int64N(3) - 4e12
				if n := c.Number(at); c.Start(n) > at || c.Start(n+1) <= at {
					t.Fatalf("%s, %s: %v is not in period %d", name, period, time.Unix(0, at), n)
				}
			}
		}
	}
}
