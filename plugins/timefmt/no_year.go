package timefmt

import (
	"bytes"
	"errors"
	"strconv"
	"time"
)

// mostYearsBack reaches the last 29 February from any day.
const mostYearsBack = 9

// LacksYear reports whether the format is a pattern with a month and a day, and only ParseNotAfter can read it.
func (f *Format) LacksYear() bool { return f.pattern != nil && f.pattern.withYear != nil }

// ParseNotAfter is Parse, but a time that has no year gets the latest that does not put it after limit.
func (f *Format) ParseNotAfter(text []byte, limit time.Time) (ns int64, err error) {
	text = bytes.TrimSpace(text)
	switch {
	case f.LacksYear():
		return latestYear(limit, f.zone, func(year int, zone *Zone) (int64, error) {
			var scratch [64]byte
			return f.pattern.withYear.parse(append(append(strconv.AppendInt(scratch[:0], int64(year), 10), '|'), text...), zone)
		})
	case f.unit != 0 || f.pattern != nil:
		return f.Parse(text)
	}
	s := spelling{scanner: scanner{text: text}}
	if err := s.read(); err != nil {
		return 0, err
	}
	if s.year >= 0 {
		return s.instant(f.zone)
	}
	return latestYear(limit, f.zone, func(year int, zone *Zone) (int64, error) {
		s.year = year
		return s.instant(zone)
	})
}

// latestYear tries one year after another, back from that of limit.
func latestYear(limit time.Time, zone *Zone, inYear func(year int, zone *Zone) (int64, error)) (ns int64, err error) {
	// A text with an offset of its own may be up to a day ahead.
	first := limit.UTC().Add(24 * time.Hour).Year()
	for year := first; year > first-mostYearsBack; year-- {
		switch ns, err = inYear(year, zone); {
		case err == nil && ns <= limit.UnixNano():
			return ns, nil
		case err == nil, errors.Is(err, errNoSuchDay):
		default:
			// That the clocks skip or repeat the time is no matter in a year that is too late anyway.
			if near, nearErr := inYear(year, &Zone{time.UTC}); nearErr != nil || near <= limit.UnixNano() {
				return 0, err
			}
		}
	}
	return 0, errNoSuchDay
}
