package flink

import (
	"testing"
	"time"

	"tridentctl/plugins/timefmt"
)

// Wherever a grid is accepted, two times must share a window on its clocks just if they do locally.
func TestGridsCutTimeAsZonesDo(t *testing.T) {
	for _, name := range []string{"Europe/Paris", "Asia/Kathmandu", "Australia/Lord_Howe", "America/Nuuk", "America/Havana", "Pacific/Apia"} {
		zone, err := timefmt.LoadZone(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, every := range []time.Duration{30 * time.Minute, time.Hour, 2 * time.Hour, 6 * time.Hour, day, 2 * day} {
			g, ok := newGrid(every, every, "", zone.Location())
			if !ok && (every <= time.Hour || every >= day) {
				t.Errorf("%s every %s was refused", name, every)
			}
			clocks := locate(g.zone)
			onClocks := func(at time.Time) time.Duration {
				return roundUp(time.Duration(at.UnixNano())+offsetAt(at, clocks)-g.origin+1, every)
			}
			for c := range clockChanges(zone.Location()) {
				if !ok || !c.at.After(g.since) {
					continue
				}
				if g.zone != "UTC" && (c.after < g.leastOffset || c.after > g.greatestOffset) {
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
