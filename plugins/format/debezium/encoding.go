package debezium

import (
	"errors"
	"math/big"
	"strings"
	"time"
)

// Encoding is how a column's values are written, as its Kafka Connect schema says.
type Encoding struct {
	Name  string // of the logical type, if it has one
	Scale int    // of a decimal
}

// IsDecimal reports whether values are the bytes of a number with the encoding's scale.
func (e Encoding) IsDecimal() bool { return e.Name == "org.apache.kafka.connect.data.Decimal" }

// IsJSON reports whether values are strings that hold JSON.
func (e Encoding) IsJSON() bool { return e.Name == "io.debezium.data.Json" }

// Limits far past those of a decimal field, which keep a damaged value cheap.
const mostDecimalBytes, mostScale = 1 << 10, 1 << 14

var errNotDecimal = errors.New("it is not one of Debezium's decimals")

// AppendDecimal appends the digits of a number, given in big-endian two's complement without its point.
func AppendDecimal(dst, unscaled []byte, scale int) ([]byte, error) {
	if len(unscaled) == 0 || len(unscaled) > mostDecimalBytes || scale < -mostScale || scale > mostScale {
		return dst, errNotDecimal
	}
	x := new(big.Int).SetBytes(unscaled)
	if unscaled[0] >= 0x80 {
		x.Sub(new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))), x)
		dst = append(dst, '-')
	}
	digits := x.String()
	if scale <= 0 {
		return append(append(dst, digits...), strings.Repeat("0", -scale)...), nil
	}
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
	point := len(digits) - scale
	return append(append(append(dst, digits[:point]...), '.'), digits[point:]...), nil
}

// Count is an encoding of times as a number of units since 1970, or since midnight.
type Count struct {
	unit   time.Duration
	layout string
}

const (
	dateLayout      = time.DateOnly
	timestampLayout = "2006-01-02T15:04:05.999999999"
	clockLayout     = "15:04:05.999999999"
)

var counts = map[string]Count{
	"io.debezium.time.Date":                   {24 * time.Hour, dateLayout},
	"org.apache.kafka.connect.data.Date":      {24 * time.Hour, dateLayout},
	"io.debezium.time.Timestamp":              {time.Millisecond, timestampLayout},
	"org.apache.kafka.connect.data.Timestamp": {time.Millisecond, timestampLayout},
	"io.debezium.time.MicroTimestamp":         {time.Microsecond, timestampLayout},
	"io.debezium.time.NanoTimestamp":          {time.Nanosecond, timestampLayout},
	"io.debezium.time.Time":                   {time.Millisecond, clockLayout},
	"org.apache.kafka.connect.data.Time":      {time.Millisecond, clockLayout},
	"io.debezium.time.MicroTime":              {time.Microsecond, clockLayout},
	"io.debezium.time.NanoTime":               {time.Nanosecond, clockLayout},
}

// Count returns how values count time, and whether they do.
func (e Encoding) Count() (Count, bool) {
	c, isCount := counts[e.Name]
	return c, isCount
}

// Unit returns what values count.
func (c Count) Unit() time.Duration { return c.unit }

// IsTimeOfDay reports whether values have no date.
func (c Count) IsTimeOfDay() bool { return c.layout == clockLayout }

// Append appends a value in ISO 8601. It has no zone, since its column has none.
func (c Count) Append(dst []byte, n int64) []byte {
	if c.unit > time.Second {
		const mostDays = 1 << 40 // so that the seconds fit
		return time.Unix(max(-mostDays, min(n, mostDays))*int64(c.unit/time.Second), 0).UTC().AppendFormat(dst, c.layout)
	}
	perSecond := int64(time.Second / c.unit)
	return time.Unix(n/perSecond, n%perSecond*int64(c.unit)).UTC().AppendFormat(dst, c.layout)
}
