// Package digits writes numbers and times as strconv and time do, eight digits at a time.
package digits

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const zeros = 0x3030303030303030

// spread returns the eight digits of a number below 1e8, one in each byte, with the first lowest.
// It divides both halves, and then all four quarters, with one multiplication.
func spread(n uint64) uint64 {
	fours := n/1e4 | n%1e4<<32
	high := fours * 10486 >> 20 & 0x0000007f0000007f // by 100
	twos := high | (fours-100*high)<<16
	high = twos * 103 >> 10 & 0x000f000f000f000f // by 10
	return high | (twos-10*high)<<8
}

// appendWord appends the first size bytes of a word.
func appendWord(dst []byte, word uint64, size int) []byte {
	return binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+size]
}

// AppendInt appends n in base 10. Like the others, it may write over spare capacity beyond its result.
func AppendInt(dst []byte, n int64) []byte {
	if n < 0 {
		return AppendUint(append(dst, '-'), -uint64(n))
	}
	return AppendUint(dst, uint64(n))
}

// AppendUint appends n in base 10.
func AppendUint(dst []byte, n uint64) []byte {
	if n >= 1e8 {
		return appendWord(AppendUint(dst, n/1e8), spread(n%1e8)|zeros, 8)
	}
	word := spread(n)
	leading := bits.TrailingZeros64(word|1<<56) / 8
	return appendWord(dst, (word|zeros)>>(8*leading), 8-leading)
}

// AppendPadded appends a number that has at most width digits, 1 to 8, with leading zeros.
func AppendPadded(dst []byte, n uint64, width int) []byte {
	return appendWord(dst, (spread(n)|zeros)>>(64-8*width), width)
}

// AppendTime appends Unix nanoseconds as time.RFC3339Nano in UTC.
func AppendTime(dst []byte, nanoseconds int64) []byte {
	// Counting from 1 March of the year 0 keeps everything positive, and puts leap days last.
	const secondsPerDay, daysToEpoch = 86400, 719468
	seconds, fraction := nanoseconds/1e9+daysToEpoch*secondsPerDay, nanoseconds%1e9
	if fraction < 0 {
		seconds, fraction = seconds-1, fraction+1e9
	}
	days, clock := uint64(seconds)/secondsPerDay, uint64(seconds)%secondsPerDay
	date := spread(civilDate(days)) | zeros
	hms := spread(clock/3600*1e4+clock/60%60*100+clock%60) | zeros

	dst = slices.Grow(dst, 32)
	dst = appendWord(dst, date&0xffffffff|'-'<<32|date>>32&0xffff<<40|'-'<<56, 8)
	dst = appendWord(dst, date>>48|'T'<<16|hms>>16&0xffff<<24|':'<<40|hms>>32&0xffff<<48, 8)
	dst = appendWord(dst, ':'|hms>>48<<8, 3)
	if fraction == 0 {
		return append(dst, 'Z')
	}
	last := spread(uint64(fraction) % 1e8)
	dst = append(dst, '.', '0'+byte(fraction/1e8))
	return append(appendWord(dst, last|zeros, 8-bits.LeadingZeros64(last)/8), 'Z')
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
