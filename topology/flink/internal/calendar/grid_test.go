package calendar

import (
	"testing"
	"time"

	"tridentctl/plugins/timefmt"
	"tridentctl/topology/flink/internal/sql"
)

// Wherever a grid is accepted, two times must share a window on its clocks just if they do locally.
func TestGridsCutTimeAsZonesDo(t *testing.T) {
	for _, name := range []string{"Europe/Paris", "Asia/Kathmandu", "Australia/Lord_Howe", "America/Nuuk", "America/Havana", "Pacific/Apia"} {
		zone, err := timefmt.LoadZone(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, every := range []time.Duration{30 * time.Minute, time.Hour, 2 * time.Hour, 6 * time.Hour, sql.Day, 2 * sql.Day} {
			g, ok := NewGrid(every, every, "", zone.Location())
			if !ok && (every <= time.Hour || every >= sql.Day) {
				t.Errorf("%s every %s was refused", name, every)
			}
			clocks := Locate(g.Zone)
			onClocks := func(at time.Time) time.Duration {
				return RoundUp(time.Duration(at.UnixNano())+offsetAt(at, clocks)-g.Origin+1, every)
			}
			for c := range clockChanges(zone.Location()) {
				if !ok || !c.at.After(g.since) {
					continue
				}
				if g.Zone != "UTC" && (c.after < g.LeastOffset || c.after > g.GreatestOffset) {
					t.Fatalf("%s: the offset from %s on is out of the grid's range", name, c.at)
				}
				for at := c.at.Add(-2 * time.Hour); at.Before(c.at.Add(2 * time.Hour)); at = at.Add(15 * time.Minute) {
					next := at.Add(15 * time.Minute)
					first, _ := zone.Truncate(at.UnixNano(), int64(every))
					second, _ := zone.Truncate(next.UnixNano(), int64(every))
					if (first == second) != (onClocks(at) == onClocks(next)) {
						t.Fatalf("%s every %s: the grid differs between %s and %s", name, every, at, next)
					}
				}
			}
		}
	}
}
