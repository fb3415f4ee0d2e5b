package tuple

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"time"

	"tridentctl/plugins/decimal"
	"tridentctl/plugins/internal/digits"
)

// properties is all that tells one scalar type from another. Comparing, the stored form
// and the form in keys follow from the layout.
type properties struct {
	name    string
	layout  Layout
	number  bool
	ordered bool
	// quoted is set if JSON has the text in quotes.
	quoted bool
	// format appends the text of a row that is not nil, and parse sets a row from that text.
	format func(dst []byte, v *Vector, i int) []byte
	parse  func(v *Vector, i int, text []byte) error
}

// scalars has the types without a parameter by number, and then decimals and Bytes.
var scalars [listStep + 2]properties

// The table is filled here because its functions refer back to it.
func init() {
	unknown := properties{name: "unknown", format: formatNil, parse: parseNil}
	scalars = [...]properties{
		Nil:      {name: "nil", ordered: true, format: formatNil, parse: parseNil},
		String:   {name: "string", layout: TextLayout, ordered: true, quoted: true, format: formatText, parse: parseString},
		Int:      {name: "int", number: true, ordered: true, format: formatInt, parse: parseInt},
		Float:    {name: "float", layout: FloatLayout, number: true, ordered: true, format: formatFloat, parse: parseFloat},
		Bool:     {name: "bool", ordered: true, format: formatBool, parse: parseBool},
		Time:     {name: "time", ordered: true, quoted: true, format: formatTime, parse: parseTime},
		JSON:     {name: "json", layout: TextLayout, format: formatText, parse: parseJSON},
		JSON + 1: unknown, // expressions use this number for durations
		listStep: {name: "decimal", layout: DecimalLayout, number: true, ordered: true, format: formatDecimal, parse: parseDecimal},
		{name: "bytes", layout: TextLayout, ordered: true, quoted: true, format: formatBytes, parse: parseBytes},
	}
}

// properties returns those of t, which is no list.
func (t Type) properties() *properties {
	if t < listStep {
		return &scalars[t]
	}
	return &scalars[listStep+t>>parameterBits&1]
}

var (
	errNotNil    = errors.New("it is not null")
	errNotInt    = errors.New("it is not a whole number that fits 64 bits")
	errNotFloat  = errors.New("it is not a finite number")
	errNotBool   = errors.New("it is not true or false")
	errNotTime   = errors.New("it is not an RFC 3339 time from 1678 to 2261")
	errNotList   = errors.New("it is not a list")
	errNotBase64 = errors.New("it is not base64")
	errNotJSON   = errors.New("it is not JSON")
)

func formatNil(dst []byte, _ *Vector, _ int) []byte { return append(dst, "null"...) }

func parseNil(v *Vector, i int, text []byte) error {
	if string(text) != "null" {
		return errNotNil
	}
	v.SetNil(i)
	return nil
}

func formatText(dst []byte, v *Vector, i int) []byte { return append(dst, v.Text(i)...) }

func parseString(v *Vector, i int, text []byte) error {
	v.SetText(i, text)
	return nil
}

func parseJSON(v *Vector, i int, text []byte) error {
	var compact bytes.Buffer
	switch {
	case json.Compact(&compact, text) != nil:
		return errNotJSON
	case compact.String() == "null":
		v.SetNil(i)
	default:
		v.SetText(i, compact.Bytes())
	}
	return nil
}

func formatInt(dst []byte, v *Vector, i int) []byte { return digits.AppendInt(dst, v.Ints[i]) }

func parseInt(v *Vector, i int, text []byte) error {
	x, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil {
		return errNotInt
	}
	v.Ints[i] = x
	return nil
}

// formatFloat gives the shortest exact form, with an exponent where JavaScript has one.
func formatFloat(dst []byte, v *Vector, i int) []byte {
	x := v.Floats[i]
	if size := math.Abs(x); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(dst, x, 'e', -1, 64)
	}
	return digits.AppendFloat(dst, x)
}

func parseFloat(v *Vector, i int, text []byte) error {
	x, err := strconv.ParseFloat(string(text), 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		return errNotFloat
	}
	v.Floats[i] = x
	return nil
}

func formatBool(dst []byte, v *Vector, i int) []byte { return strconv.AppendBool(dst, v.Ints[i] != 0) }

func parseBool(v *Vector, i int, text []byte) error {
	switch string(text) {
	case "false":
		v.Ints[i] = 0
	case "true":
		v.Ints[i] = 1
	default:
		return errNotBool
	}
	return nil
}

func formatTime(dst []byte, v *Vector, i int) []byte { return digits.AppendTime(dst, v.Ints[i]) }

func parseTime(v *Vector, i int, text []byte) error {
	at, err := time.Parse(time.RFC3339Nano, string(text))
	if year := at.UTC().Year(); err != nil || year < 1678 || year > 2261 {
		return errNotTime
	}
	v.Ints[i] = at.UnixNano()
	return nil
}

func formatDecimal(dst []byte, v *Vector, i int) []byte {
	return v.Decimals[i].Format(dst, v.Type.Scale())
}

func parseDecimal(v *Vector, i int, text []byte) (err error) {
	v.Decimals[i], err = decimal.Parse(text, v.Type.Scale())
	return err
}

func formatBytes(dst []byte, v *Vector, i int) []byte {
	return base64.StdEncoding.AppendEncode(dst, v.Text(i))
}

// parseBytes takes either alphabet of RFC 4648, with or without padding.
func parseBytes(v *Vector, i int, text []byte) error {
	encoding := base64.RawStdEncoding
	if bytes.ContainsAny(text, "-_") {
		encoding = base64.RawURLEncoding
	}
	raw, err := encoding.Strict().AppendDecode(nil, bytes.TrimRight(text, "="))
	if err != nil {
		return errNotBase64
	}
	v.SetText(i, raw)
	return nil
}
