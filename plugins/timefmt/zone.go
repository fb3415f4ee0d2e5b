package timefmt

import (
	"fmt"
	"time"
	_ "time/tzdata" // zones must work on machines that have none installed
)

const secondsPerDay = 24 * 60 * 60

// Zone is a time zone. It is safe for concurrent use.
type Zone struct{ location *time.Location }

// LoadZone finds a zone by its IANA name; "" is UTC.
func LoadZone(name string) (*Zone, error) {
	location, err := time.LoadLocation(name)
	// "Local" would make results depend on the machine.
	if err != nil || name == "Local" {
		return nil, fmt.Errorf("unknown time zone %q; use a name such as UTC or Europe/Paris", name)
	}
	return &Zone{location}, nil
}

// Location returns the zone for use with package time.
func (z *Zone) Location() *time.Location { return z.location }

func (z *Zone) at(unix int64) (name string, offset int64) {
	name, seconds := time.Unix(unix, 0).In(z.location).Zone()
	return name, int64(seconds)
}

// instants returns the first and last moment at which the zone's clocks show
// wall, a local time counted in seconds as if it were UTC. If the clocks skip
// it, both are the moment of the jump.
func (z *Zone) instants(wall int64) (first, last int64, exists bool) {
	_, before := z.at(wall - secondsPerDay)
	_, after := z.at(wall + secondsPerDay)
	first, last = wall-before, wall-after
	if before == after {
		return first, last, true
	}
	_, atFirst := z.at(first)
	_, atLast := z.at(last)
	switch {
	case atFirst == before && atLast == after:
		return first, last, true
	case atFirst == before:
		return first, first, true
	case atLast == after:
		return last, last, true
	}
	jump, _ := time.Unix(first, 0).In(z.location).ZoneBounds()
	return jump.Unix(), jump.Unix(), false
}

// resolve turns a local time into the one moment that it names.
func (z *Zone) resolve(wall int64, nanos int) (int64, error) {
	if z.location == time.UTC {
		return fromUnix(wall, nanos)
	}
	first, last, exists := z.instants(wall)
	switch {
	case !exists:
		return 0, fmt.Errorf("this local time never occurs in %s, where the clocks go forward over it", z.location)
	case first != last:
		return 0, fmt.Errorf("this local time occurs twice in %s, where the clocks go back; it needs an offset", z.location)
	}
	return fromUnix(first, nanos)
}

// resolveNamed is resolve for a time followed by an abbreviation. These are not
// unique (CST, IST), so only UTC's and the zone's own are read.
func (z *Zone) resolveNamed(wall int64, nanos int, abbreviation string) (int64, error) {
	switch abbreviation {
	case "UTC", "GMT", "UT", "Z":
		return fromUnix(wall, nanos)
	}
	for _, near := range [...]int64{wall - secondsPerDay, wall + secondsPerDay} {
		if name, offset := z.at(near); name == abbreviation {
			return fromUnix(wall-offset, nanos)
		}
	}
	return 0, fmt.Errorf("%s does not use the abbreviation %q on that day; set zone to a place that does", z.location, abbreviation)
}

// Truncate returns the start of the period of length size, a positive number of
// nanoseconds, that holds ns. Periods are counted on the zone's clocks from
// 1970-01-01 00:00, so whole days start at local midnight however long they last.
func (z *Zone) Truncate(ns, size int64) (int64, error) {
	_, offset := z.at((ns - floorMod(ns, 1e9)) / 1e9)
	local := ns + offset*1e9
	wall := local - floorMod(local, size)
	if wall > local {
		return 0, ErrRange
	}
	nanos := floorMod(wall, 1e9)
	first, last, exists := z.instants((wall - nanos) / 1e9)
	if !exists {
		nanos = 0
	}
	// An hour that the clocks repeat is two periods, but a day starts only once.
	if size < secondsPerDay*1e9 && last*1e9+nanos <= ns {
		first = last
	}
	return fromUnix(first, int(nanos))
}

func floorMod(x, m int64) int64 {
	if x %= m; x < 0 {
		x += m
	}
	return x
}
