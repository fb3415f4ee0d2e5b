// Package record is what the formats of typed records, Avro and Protobuf, share. A decoder
// walks a record along the paths of the fields, and puts each Value that it finds in Rows.
package record

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"tridentctl/plugins/decimal"
	"tridentctl/plugins/format/debezium"
	"tridentctl/plugins/tuple"
)

// Kind says what a value is, and which of its members hold it.
type Kind uint8

// The kinds of value.
const (
	Null      Kind = iota
	Bool           // Int is 0 or 1
	Int            // Int
	Uint           // Int has the bits
	Float32        // Float
	Float64        // Float
	Text           // Bytes
	Symbol         // of an enum: Bytes is its name, and Int its number
	Bytes          // Bytes
	Decimal        // Bytes is big-endian two's complement, and Int the scale
	JSON           // Bytes is JSON text
	Instant        // Int counts Unit since 1970
	LocalTime      // the same, on a clock with no zone
	Date           // Int counts days since 1970
	TimeOfDay      // Int counts Unit since midnight
)

// Value is one value of a record. Its bytes are lent.
type Value struct {
	Kind  Kind
	Int   int64
	Float float64
	Bytes []byte
	Unit  time.Duration // a second at most
}

var errNotUTF8 = errors.New("it is not valid UTF-8; read it as bytes")

// IsTime reports whether the value is a count of time.
func (v *Value) IsTime() bool { return v.Kind >= Instant }

// appendText appends the value as a text format would have it.
func (v *Value) appendText(dst []byte) ([]byte, error) {
	switch v.Kind {
	case Null:
		return append(dst, "null"...), nil
	case Bool:
		return strconv.AppendBool(dst, v.Int != 0), nil
	case Int:
		return strconv.AppendInt(dst, v.Int, 10), nil
	case Uint:
		return strconv.AppendUint(dst, uint64(v.Int), 10), nil
	case Float32:
		return appendFloat(dst, v.Float, 32), nil
	case Float64:
		return appendFloat(dst, v.Float, 64), nil
	case Bytes:
		return base64.StdEncoding.AppendEncode(dst, v.Bytes), nil
	case Decimal:
		return debezium.AppendDecimal(dst, v.Bytes, int(v.Int))
	case Text, Symbol, JSON:
		if !utf8.Valid(v.Bytes) {
			return append(dst, v.Bytes...), errNotUTF8
		}
		return append(dst, v.Bytes...), nil
	default:
		return v.time().AppendFormat(dst, timeLayouts[v.Kind]), nil
	}
}

// appendFloat has an exponent from where a float stops holding every whole number, so
// that padding is never taken for the digits of an int or a decimal.
func appendFloat(dst []byte, x float64, bits int) []byte {
	if size := math.Abs(x); size != 0 && (size < 1e-6 || size >= 1<<53) {
		return strconv.AppendFloat(dst, x, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, x, 'f', -1, bits)
}

var timeLayouts = [...]string{
	Instant: time.RFC3339Nano, LocalTime: "2006-01-02T15:04:05.999999999", Date: time.DateOnly, TimeOfDay: "15:04:05.999999999",
}

func (v *Value) time() time.Time {
	if v.Kind == Date {
		const mostDays = 1 << 40 // so that the seconds fit
		return time.Unix(max(-mostDays, min(v.Int, mostDays))*24*60*60, 0).UTC()
	}
	perSecond := int64(time.Second / v.Unit)
	return time.Unix(v.Int/perSecond, v.Int%perSecond*int64(v.Unit)).UTC()
}

// AppendJSON appends the value as JSON. NaN and the infinities become strings. After an
// error it has still appended a JSON value, for a dead letter.
func (v *Value) AppendJSON(dst []byte) ([]byte, error) {
	switch isFloat := v.Kind == Float32 || v.Kind == Float64; {
	case v.Kind == Text && !utf8.Valid(v.Bytes):
		return tuple.QuoteJSON(dst, v.Bytes), errNotUTF8
	case v.Kind == Text || v.Kind == Symbol:
		return tuple.QuoteJSON(dst, v.Bytes), nil
	case v.Kind == Bytes || v.IsTime() || isFloat && !isFinite(v.Float):
		dst, err := v.appendText(append(dst, '"'))
		return append(dst, '"'), err
	}
	text, err := v.appendText(dst)
	if err != nil {
		return append(dst, "null"...), err
	}
	return text, nil
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// Text returns the value as a text format would have it, which may not be valid UTF-8.
func (v *Value) Text() string {
	text, _ := v.appendText(nil)
	return string(text)
}

// AppendDigits appends the Bytes of a Decimal, without the leading ones that only repeat the sign.
func AppendDigits(dst []byte, x decimal.Unscaled) []byte {
	high, low := x.Words()
	digits := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(make([]byte, 0, 16), uint64(high)), low)
	for len(digits) > 1 && digits[0] == byte(int8(digits[1])>>7) {
		digits = digits[1:]
	}
	return append(dst, digits...)
}

// IsPlain reports whether values of this kind are bools, signed numbers, strings or times.
func (k Kind) IsPlain() bool {
	switch k {
	case Bool, Int, Float32, Float64, Text, Decimal, Instant, LocalTime, Date:
		return true
	default:
		return false
	}
}
