// Package timefmt reads and writes times as nanoseconds since the Unix epoch.
package timefmt

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	strftime "github.com/itchyny/timefmt-go"
)

// ErrRange reports a time that a tuple cannot hold.
var ErrRange = errors.New("outside the years 1678 to 2261")

const (
	firstSecond = -9214560000 // 1678-01-01T00:00:00Z
	endSecond   = 9214646400  // 2262-01-01T00:00:00Z
)

// InRange reports whether ns lies in the years 1678 to 2261.
func InRange(ns int64) bool { return ns >= firstSecond*1e9 && ns < endSecond*1e9 }

// FromTime returns t in nanoseconds, or ErrRange.
func FromTime(t time.Time) (int64, error) { return fromUnix(t.Unix(), t.Nanosecond()) }

func fromUnix(seconds int64, nanos int) (int64, error) {
	if seconds < firstSecond || seconds >= endSecond {
		return 0, ErrRange
	}
	return seconds*1e9 + int64(nanos), nil
}

// Format is a compiled time format. It is safe for concurrent use.
type Format struct {
	zone    *Zone
	unit    int64    // nanoseconds in one unit of a unix format, else 0
	pattern *pattern // nil unless strftime
}

var unixUnits = map[string]int64{"unix": 1e9, "unix_ms": 1e6, "unix_us": 1e3, "unix_ns": 1}

// New compiles unix, unix_ms, unix_us, unix_ns, a strftime pattern, or "" for
// ISO 8601 and other unambiguous spellings. Times that carry no offset are in
// zone, an IANA name; "" is UTC.
func New(format, zone string) (*Format, error) {
	z, err := LoadZone(zone)
	if err != nil {
		return nil, err
	}
	f := &Format{zone: z, unit: unixUnits[format]}
	if f.unit != 0 || format == "" {
		return f, nil
	}
	if !strings.Contains(format, "%") {
		return nil, fmt.Errorf(`unknown time format %q; use unix, unix_ms, unix_us, unix_ns or a strftime pattern such as "%%Y-%%m-%%d %%H:%%M:%%S"`, format)
	}
	if f.pattern, err = newPattern(format); err != nil {
		return nil, err
	}
	return f, nil
}

// Unreadable returns why Parse would refuse every text, or nil. A pattern such
// as "%H:%M" can write a time but not name one.
func (f *Format) Unreadable() error {
	if f.pattern == nil {
		return nil
	}
	return f.pattern.unreadable
}

// Parse reads a time. An error gives the cause, and leaves quoting the text to the caller.
func (f *Format) Parse(text []byte) (ns int64, err error) {
	text = bytes.TrimSpace(text)
	switch {
	case f.unit != 0:
		return parseUnix(text, f.unit)
	case f.pattern != nil:
		return f.pattern.parse(text, f.zone)
	default:
		return parseSpelling(text, f.zone)
	}
}

// Append writes a time. Unix formats get a fraction only when one is needed.
func (f *Format) Append(dst []byte, ns int64) []byte {
	if f.unit != 0 {
		return appendUnix(dst, ns, f.unit)
	}
	t := time.Unix(0, ns).In(f.zone.location)
	if f.pattern != nil {
		return strftime.AppendFormat(dst, t, f.pattern.source)
	}
	if _, offset := t.Zone(); offset%60 != 0 {
		t = t.UTC() // RFC 3339 cannot write the seconds of an old local mean time
	}
	return t.AppendFormat(dst, time.RFC3339Nano)
}
