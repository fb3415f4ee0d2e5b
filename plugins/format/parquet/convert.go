package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"tridentctl/plugins/format/internal/record"
	"tridentctl/plugins/format/parquet/internal/footer"
	"tridentctl/plugins/timefmt"
	"tridentctl/plugins/tuple"
)

// convert sets values and causes from the page's own values.
func (d *decodedPage) convert(s *source, leaf *footer.Node) {
	d.causes = nil
	values := &d.Values
	if s.isFlat() && !adopt(s, leaf, values) {
		stored := valueReader{leaf: leaf}
		values = &d.converted
		values.Type = s.Type
		d.converter.Convert(values, d.Values.Len(),
			func(i int) *record.Value { return stored.at(&d.Values, i) },
			func(i int, cause error) {
				if d.causes == nil {
					d.causes = map[uint32]error{}
				}
				d.causes[uint32(i)] = cause
			})
	}
	spare := values.Len()
	if values.Resize(spare + 1); len(values.Spans) > 0 {
		values.Spans[spare] = tuple.Span{}
	}
	d.values = *values
}

// adopt gives stored values the field's type where they are, if all can have it, and reports whether it did.
func adopt(s *source, leaf *footer.Node, v *tuple.Vector) (fits bool) {
	isRaw := leaf.Kind == record.Bytes || leaf.Kind == record.Text && leaf.Width == 0
	switch {
	case s.HasNilValues():
	case s.Type == tuple.Int:
		fits = leaf.Kind == record.Int || leaf.Kind == record.Uint && !slices.ContainsFunc(v.Ints, func(x int64) bool { return x < 0 })
	case s.Type == tuple.Bool:
		fits = leaf.Kind == record.Bool
	case s.Type == tuple.Float:
		fits = v.Type == tuple.Float && !slices.ContainsFunc(v.Floats, func(x float64) bool { return x-x != 0 })
	case s.Type == tuple.Bytes:
		fits = isRaw
	case s.Type == tuple.String:
		fits = isRaw && isUTF8(v)
	case s.Type == tuple.Time && v.Type == tuple.Int:
		isUTC := leaf.Kind == record.Instant || (leaf.Kind == record.LocalTime || leaf.Kind == record.Date) && !s.Def.Get("zone").IsSet()
		fits = isUTC && scaleTimes(v.Ints, int64(leaf.Unit))
	}
	if fits {
		v.Type = s.Type
	}
	return fits
}

func isUTF8(v *tuple.Vector) bool {
	var bits uint64
	rest := v.Bytes
	for ; len(rest) >= 8; rest = rest[8:] {
		bits |= binary.LittleEndian.Uint64(rest)
	}
	for _, b := range rest {
		bits |= uint64(b)
	}
	if bits&0x8080808080808080 == 0 {
		return true
	}
	// Lengths lie between the values, so the bytes cannot be checked as one text.
	return !slices.ContainsFunc(v.Spans, func(s tuple.Span) bool { return !utf8.Valid(v.Bytes[s.Start:s.End]) })
}

// scaleTimes turns counts of a unit into nanoseconds if all are in range, and reports whether they are.
func scaleTimes(times []int64, unit int64) bool {
	most := math.MaxInt64 / unit
	if slices.ContainsFunc(times, func(t int64) bool { return t > most || t < -most || !timefmt.InRange(t*unit) }) {
		return false
	}
	for i := range times {
		times[i] *= unit
	}
	return true
}

// valueReader gives stored values their meaning, one at a time.
type valueReader struct {
	leaf   *footer.Node
	value  record.Value
	buffer [36]byte
}

// at returns a value that is valid until the next call.
func (r *valueReader) at(stored *tuple.Vector, i int) *record.Value {
	v := &r.value
	*v = record.Value{Kind: r.leaf.Kind, Unit: r.leaf.Unit}
	switch {
	case r.leaf.IsBytes():
		v.Bytes = stored.Text(i)
	case stored.Type == tuple.Float:
		v.Float = stored.Floats[i]
		return v
	case v.Kind == record.Decimal:
		v.Bytes = binary.BigEndian.AppendUint64(r.buffer[:0], uint64(stored.Ints[i]))
	default:
		v.Int = stored.Ints[i]
		return v
	}
	switch b := v.Bytes; {
	case v.Kind == record.Decimal:
		for len(b) > 1 && b[0] == byte(int8(b[1])>>7) { // it only repeats the sign
			b = b[1:]
		}
		v.Bytes, v.Int = b, int64(r.leaf.Scale)
	case r.leaf.Physical == format.Int96:
		v.Int, v.Unit = int96Time(b)
	case v.Kind == record.Float32:
		v.Float = halfFloat(binary.LittleEndian.Uint16(b))
	case v.Kind == record.Text && r.leaf.Width > 0:
		v.Bytes = appendUUID(r.buffer[:0], b)
	}
	return v
}

// int96Time reads nanoseconds and a Julian day. Far dates come in a coarser unit, so that they do not overflow.
func int96Time(b []byte) (count int64, unit time.Duration) {
	const unixEpoch, day = 2_440_588, 24 * time.Hour
	nanos, days := int64(binary.LittleEndian.Uint64(b)), int64(int32(binary.LittleEndian.Uint32(b[8:])))-unixEpoch
	days, nanos = days+nanos/int64(day), nanos%int64(day)
	for unit = time.Nanosecond; max(days, -days) >= math.MaxInt64/int64(day/unit); {
		unit *= 1000
	}
	return days*int64(day/unit) + nanos/int64(unit), unit
}

func halfFloat(bits uint16) (x float64) {
	switch exponent, fraction := int(bits>>10&31), float64(bits&1023); {
	case exponent == 0:
		x = math.Ldexp(fraction, -24)
	case exponent < 31:
		x = math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		x = math.Inf(1)
	default:
		return math.NaN()
	}
	return math.Copysign(x, float64(int16(bits)))
}

func appendUUID(dst, id []byte) []byte {
	for _, size := range []int{4, 2, 2, 2} {
		dst, id = append(hex.AppendEncode(dst, id[:size]), '-'), id[size:]
	}
	return hex.AppendEncode(dst, id)
}
