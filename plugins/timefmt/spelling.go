package timefmt

import (
	"errors"
	"fmt"
	"time"
)

var (
	errNoSuchDay  = errors.New("there is no such day")
	errNoSuchTime = errors.New("there is no such time of day")
	errSpelling   = errors.New(`expected a time such as 2024-03-05T14:30:00Z; for another spelling set format, as in format: "%d/%m/%y %H:%M"`)
	errNoYear     = errors.New(`it has no year; a spout's field takes the latest that fits if it has a format, such as "%b %d %H:%M:%S"`)
	errBareNumber = errors.New(`a bare number needs format: unix, unix_ms, unix_us, unix_ns or a pattern such as "%Y%m%d"`)
	errSerial     = errors.New(`it looks like a spreadsheet's count of days; format the column as a date before saving, ` +
		`or read it as a float x and take parse_time(round((x - 25569) * 86400), "unix")`)
)

// spelling is a time being read without a format.
type spelling struct {
	scanner
	year, month, day            int
	hour, minute, second, nanos int
	offset                      int
	hasOffset                   bool
	abbreviation                []byte
}

func parseSpelling(text []byte, zone *Zone) (int64, error) {
	s := spelling{scanner: scanner{text: text}}
	if err := s.read(); err != nil {
		return 0, err
	}
	if s.year < 0 {
		return 0, errNoYear
	}
	return s.instant(zone)
}

// read takes the whole text. The year is -1 if it has none.
func (s *spelling) read() error {
	if !s.isoDate() {
		if err := s.otherDate(); err != nil {
			return err
		}
	}
	if !s.done() {
		s.clockSeparator()
		s.clock()
		s.zone()
	}
	if s.year < 0 && !s.done() { // as in "Tue Mar 5 14:30:00 UTC 2024"
		s.skipSpaces()
		s.year = s.number(4, 4)
	}
	if s.failed || !s.done() {
		return errSpelling
	}
	return nil
}

func (s *spelling) isoDate() bool {
	t := s.text
	if len(t) < 10 || t[4] != '-' || t[7] != '-' {
		return false
	}
	century, year, month, day := pair(t[0], t[1]), pair(t[2], t[3]), pair(t[5], t[6]), pair(t[8], t[9])
	if century|year|month|day < 0 {
		return false
	}
	s.year, s.month, s.day, s.at = century*100+year, month, day, 10
	return true
}

func (s *spelling) otherDate() error {
	if s.name(weekdays[:]) > 0 {
		s.dateSeparator()
	}
	switch digits := s.digitsAhead(); {
	case digits == 0:
		s.monthFirst()
	case digits <= 2:
		return s.dayFirst()
	case digits == 4 && digits < len(s.text):
		s.year = s.number(4, 4)
		s.dateSeparator()
		if s.month = s.name(months[:]); s.month == 0 {
			s.month = s.number(1, 2)
		}
		s.dateSeparator()
		s.day = s.number(1, 2)
	case digits == 8 && (len(s.text) == 8 || len(s.text) > 8 && s.text[8] == 'T'):
		s.year, s.month, s.day = s.number(4, 4), s.number(2, 2), s.number(2, 2)
	case digits == 5: // the years 1927 to 2173
		return errSerial
	default:
		return errBareNumber
	}
	return nil
}

func (s *spelling) monthFirst() {
	s.month = s.name(months[:])
	s.require(s.month > 0)
	s.dateSeparator()
	s.day = s.number(1, 2)
	s.name(ordinals[:])
	s.require(!isDigit(s.peek()))
	afterDay := s.at
	if s.dateSeparator(); s.digitsAhead() == 4 {
		s.year = s.number(4, 4)
	} else {
		s.year, s.at = -1, afterDay
	}
}

func (s *spelling) dayFirst() error {
	s.day = s.number(1, 2)
	s.name(ordinals[:])
	separator := s.peek()
	s.dateSeparator()
	if s.month = s.name(months[:]); s.month == 0 {
		return s.ambiguous(separator)
	}
	s.dateSeparator()
	s.year = s.number(4, 4)
	return nil
}

// ambiguous refuses even 25/12/2024: its neighbours in a file would not all be as clear.
func (s *spelling) ambiguous(separator byte) error {
	second := s.number(1, 2)
	s.dateSeparator()
	year := "%y"
	if s.digitsAhead() == 4 {
		year = "%Y"
	}
	if s.number(2, 4); s.failed {
		return errSpelling
	}
	rest := string(separator) + year + s.clockPattern()
	dayFirst, monthFirst := "%d"+string(separator)+"%m"+rest, "%m"+string(separator)+"%d"+rest
	suggestion := fmt.Sprintf("%q or %q", dayFirst, monthFirst)
	if s.day > 12 {
		suggestion = fmt.Sprintf("%q", dayFirst)
	} else if second > 12 {
		suggestion = fmt.Sprintf("%q", monthFirst)
	}
	return fmt.Errorf("the order of day and month is ambiguous; set format: %s", suggestion)
}

// clockPattern returns the strftime pattern of the clock that follows.
func (s *spelling) clockPattern() string {
	start := s.at
	if s.clockSeparator(); s.digitsAhead() == 0 {
		return ""
	}
	separator, minutes := string(s.text[start:s.at]), ":%M"
	s.number(1, 2)
	s.accept(':')
	if s.number(2, 2); s.accept(':') {
		s.number(2, 2)
		minutes = ":%M:%S"
	}
	if s.skipSpaces(); s.name(halves[:]) > 0 {
		return separator + "%I" + minutes + " %p"
	}
	return separator + "%H" + minutes
}

func (s *spelling) clockSeparator() {
	if s.accept('T') || s.accept('t') || s.accept(':') {
		return
	}
	start := s.at
	s.accept(',')
	s.skipSpaces()
	if !isDigit(s.peek()) && s.name([]string{"at"}) > 0 {
		s.skipSpaces()
	}
	s.require(s.at > start)
}

func (s *spelling) clock() {
	if t := s.text[s.at:]; len(t) >= 8 && t[2] == ':' && t[5] == ':' {
		s.hour, s.minute, s.second = pair(t[0], t[1]), pair(t[3], t[4]), pair(t[6], t[7])
		s.require(s.hour|s.minute|s.second >= 0)
		s.at += 8
		s.fraction()
	} else {
		s.shortClock()
	}
	if s.done() || s.peek() == 'Z' {
		return
	}
	s.skipSpaces()
	if half := s.name(halves[:]); half > 0 {
		s.require(s.hour >= 1 && s.hour <= 12)
		s.hour = s.hour%12 + (half-1)*12
		s.skipSpaces()
	}
}

func (s *spelling) shortClock() {
	if s.hour = s.number(1, 2); s.accept(':') || isDigit(s.peek()) {
		if s.minute = s.number(2, 2); s.accept(':') || isDigit(s.peek()) {
			s.second = s.number(2, 2)
			s.fraction()
		}
	}
}

func (s *spelling) fraction() {
	if !s.accept('.') && !s.accept(',') {
		return
	}
	s.require(isDigit(s.peek()))
	for scale := 100_000_000; isDigit(s.peek()); scale /= 10 {
		s.nanos += int(s.peek()-'0') * scale
		s.at++
	}
}

func (s *spelling) zone() {
	if s.at == len(s.text)-1 && s.peek()|0x20 == 'z' {
		s.hasOffset, s.at = true, len(s.text)
		return
	}
	s.abbreviation = s.letters()
	sign := 1
	if s.accept('-') {
		sign = -1
	} else if !s.accept('+') {
		return
	}
	hours, minutes := s.number(1, 2), 0
	if s.accept(':') || isDigit(s.peek()) {
		minutes = s.number(2, 2)
	}
	s.require(hours < 24 && minutes < 60)
	s.require(len(s.abbreviation) == 0 || string(s.abbreviation) == "GMT" || string(s.abbreviation) == "UTC")
	s.offset, s.hasOffset = sign*(hours*60+minutes)*60, true
	// A name after the offset, as in "+0100 CET" or "+0100 (CET)", adds nothing.
	s.skipSpaces()
	if s.letters(); s.peek() == '(' && s.text[len(s.text)-1] == ')' {
		s.at = len(s.text)
	}
}

func (s *spelling) instant(zone *Zone) (int64, error) {
	if s.month < 1 || s.month > 12 || s.day < 1 || s.day > 28 && s.day > daysIn(s.year, s.month) {
		return 0, errNoSuchDay
	}
	endOfDay := s.hour == 24 && s.minute|s.second|s.nanos == 0
	if s.hour > 23 && !endOfDay || s.minute > 59 || s.second > 60 {
		return 0, errNoSuchTime
	}
	wall := time.Date(s.year, time.Month(s.month), s.day, s.hour, s.minute, s.second, 0, time.UTC).Unix()
	switch {
	case s.hasOffset:
		return fromUnix(wall-int64(s.offset), s.nanos)
	case len(s.abbreviation) > 0:
		return zone.resolveNamed(wall, s.nanos, string(s.abbreviation))
	default:
		return zone.resolve(wall, s.nanos)
	}
}

func daysIn(year, month int) int {
	return time.Date(year, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC).Day()
}
