package digits

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Counting from 1 March of the year 0 keeps everything positive, and puts leap days last.
const secondsPerDay, daysToEpoch = 86400, 719468

// AppendTime appends Unix nanoseconds as time.RFC3339Nano in UTC.
func AppendTime(dst []byte, nanoseconds int64) []byte { return new(Times).Append(dst, nanoseconds) }

// Times writes a series of times, and works out only what differs from the one before. The zero value is ready.
type Times struct {
	seconds, days uint64
	date          uint64 // its eight digits
	text          [24]byte
}

// Append is AppendTime.
func (t *Times) Append(dst []byte, nanoseconds int64) []byte {
	seconds, fraction := nanoseconds/1e9+daysToEpoch*secondsPerDay, nanoseconds%1e9
	if fraction < 0 {
		seconds, fraction = seconds-1, fraction+1e9
	}
	if uint64(seconds) != t.seconds {
		t.moveTo(uint64(seconds))
	}
	const toSecond, most = len("2006-01-02T15:04:05"), 32
	dst = slices.Grow(dst, most)
	text := (*[most]byte)(dst[len(dst) : len(dst)+most])
	*(*[24]byte)(text[:]) = t.text
	end := toSecond
	if fraction != 0 {
		last := spread(uint64(fraction) % 1e8)
		text[toSecond], text[toSecond+1] = '.', '0'+byte(fraction/1e8)
		binary.LittleEndian.PutUint64(text[toSecond+2:], last|zeros)
		end += 10 - bits.LeadingZeros64(last)/8
	}
	text[end] = 'Z'
	return dst[:len(dst)+end+1]
}

func (t *Times) moveTo(seconds uint64) {
	days, clock := seconds/secondsPerDay, seconds%secondsPerDay
	if days != t.days {
		t.date = spread(civilDate(days)) | zeros
	}
	t.seconds, t.days = seconds, days
	date, hms := t.date, spread(clock/3600*1e4+clock/60%60*100+clock%60)|zeros
	binary.LittleEndian.PutUint64(t.text[0:], date&0xffffffff|'-'<<32|date>>32&0xffff<<40|'-'<<56)
	binary.LittleEndian.PutUint64(t.text[8:], date>>48|'T'<<16|hms>>16&0xffff<<24|':'<<40|hms>>32&0xffff<<48)
	binary.LittleEndian.PutUint64(t.text[16:], ':'|hms>>48<<8)
}

// civilDate returns the date, as the number YYYYMMDD, that is some days after 1 March of the year 0.
func civilDate(days uint64) uint64 {
	const daysIn400Years, daysIn4Years = 146097, 1461
	century, inCentury := (4*days+3)/daysIn400Years, (4*days+3)%daysIn400Years|3
	year, inYear := 100*century+inCentury/daysIn4Years, inCentury%daysIn4Years/4
	// From March on, every five months have 153 days.
	month, day := (5*inYear+2)/153+3, (5*inYear+2)%153/5+1
	if month > 12 {
		year, month = year+1, month-12
	}
	return year*1e4 + month*100 + day
}
