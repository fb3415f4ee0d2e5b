package windows

import (
	"math/rand/v2"
	"testing"
	"time"

	"tridentctl/plugins/timefmt"
	"tridentctl/topology"
)

const second = int64(time.Second)

func TestZoneWindowsTileTimeAndAgreeWithTruncateTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 4))
	for _, name := range []string{"UTC", "America/New_York", "Australia/Lord_Howe", "Africa/Casablanca", "America/Havana"} {
		zone, err := timefmt.LoadZone(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, size := range []int64{second, 45 * 60 * second, 3600 * second, day, 7 * day} {
			g := newGrid(&topology.Window{Size: size, Every: size, Zone: zone})
			for i := range 1000 {
				at := int64(random.Uint64())
				if _, change := time.Unix(0, at).In(zone.Location()).ZoneBounds(); i%2 == 0 && !change.IsZero() {
					at = change.UnixNano() + random.Int64N(4*3600*second) - 2*3600*second
				}
				at = min(max(at, g.earliest), g.latest)
				window := g.last(at)
				start, end := g.Start(window), g.End(window)
				if start > at || end <= at || g.First(at) != window || g.last(start) != window || g.last(end-1) != window || end-start > size+day {
					t.Fatalf("%s, %v: %d is in window %d, from %d to %d", name, time.Duration(size), at, window, start, end)
				}
				if truncated, err := zone.Truncate(at, size); err == nil && size >= day && truncated != start {
					t.Fatalf("%s, %v: the window of %d starts at %d, but truncate_time gives %d", name, time.Duration(size), at, start, truncated)
				}
			}
		}
	}
}
