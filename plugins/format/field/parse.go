package field

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"tridentctl/plugins/format/internal/jsontext"
	"tridentctl/plugins/format/internal/number"
	"tridentctl/plugins/timefmt"
	"tridentctl/plugins/tuple"
)

// ErrComposite is the cause when a JSON object or array is found for a field of another type.
var ErrComposite = errors.New("an object or array needs a field of type json or list")

// ErrNotFinite is the cause when a field's JSON value is NaN or Infinity.
var ErrNotFinite = errors.New("JSON has no such number")

// SetColumn gives each row of out the value that its cell of text spells. Spare bytes
// must follow the text. A row with a bad value becomes nil, and is passed to refuse.
func (f *Field) SetColumn(out *tuple.Vector, cells []tuple.Span, text []byte, refuse func(row int, cause error)) {
	for row := 0; row < len(cells); row++ {
		if row += f.setPlain(out, row, cells[row:], text); row == len(cells) {
			return
		}
		if f.Type == tuple.Bytes && cells[row].Len() == 0 {
			out.SetNil(row)
		} else if err := f.Set(out, row, text[cells[row].Start:cells[row].End]); err != nil {
			out.SetNil(row)
			refuse(row, err)
		}
	}
}

// setPlain is the fast path: it sets rows while their cells have the usual spelling, and returns how many.
func (f *Field) setPlain(out *tuple.Vector, row int, cells []tuple.Span, text []byte) int {
	switch {
	case f.Type == tuple.Int:
		return number.ReadInts(out.Ints[row:], cells, text)
	case f.Type == tuple.Float:
		return number.ReadFloats(out.Floats[row:], cells, text, f.Numbers.Point())
	case f.Type.IsDecimal():
		return number.ReadDecimals(out.Decimals[row:], cells, text, f.Numbers.Point(), f.Type.Scale())
	case f.unit != 0:
		times := out.Ints[row:]
		return scaleTimes(times[:number.ReadInts(times, cells, text)], f.unit)
	default:
		return 0
	}
}

// scaleTimes turns leading unix times into nanoseconds, and returns how many.
func scaleTimes(times []int64, unit int64) int {
	most := (1<<63 - 1) / unit
	for i, t := range times {
		if t > most || t < -most || !timefmt.InRange(t*unit) {
			return i
		}
		times[i] = t * unit
	}
	return len(times)
}

// Set gives a row of out the value that text spells.
func (f *Field) Set(out *tuple.Vector, row int, text []byte) (err error) {
	if f.Type == tuple.String {
		out.SetText(row, text)
		return nil
	}
	if text = bytes.TrimSpace(text); len(text) == 0 && f.Type != tuple.Bytes {
		out.SetNil(row)
		return nil
	}
	switch f.Type {
	case tuple.Int:
		out.Ints[row], err = f.Numbers.ParseInt(text)
	case tuple.Float:
		out.Floats[row], err = f.Numbers.ParseFloat(text)
	case tuple.DecimalOf(f.Type.Scale()):
		out.Decimals[row], err = f.Numbers.ParseDecimal(text, f.Type.Scale())
	case tuple.Bool:
		out.Ints[row], err = parseBool(text)
	case tuple.Time:
		out.Ints[row], err = f.parseTime(text)
	case tuple.Bytes:
		// JSON's empty string keeps its quotes, and escape_formulas puts one before a plus sign.
		err = out.ParsePlain(row, bytes.Trim(text, `"'`))
	default:
		err = jsontext.Set(out, row, text)
	}
	if err != nil {
		return f.BadValue(text, err)
	}
	return nil
}

func (f *Field) parseTime(text []byte) (int64, error) {
	if !f.MayLackYear {
		return f.time.Parse(text)
	}
	written := f.Written
	if written.IsZero() {
		written = time.Now()
	}
	return f.time.ParseNotAfter(text, written.Add(24*time.Hour))
}

// BadValue returns the error for a value that the field cannot take.
func (f *Field) BadValue(text []byte, cause error) error {
	return fmt.Errorf("field %q: cannot read %s as %s: %w%s", f.Name, Excerpt(text), f.Type, cause, f.nilAdvice(text))
}

var errNotBool = errors.New("it is not true or false, yes or no, on or off, or 1 or 0")

func parseBool(text []byte) (int64, error) {
	if len(text) > len("false") {
		return 0, errNotBool
	}
	switch strings.ToLower(string(text)) {
	case "true", "t", "yes", "y", "on", "1":
		return 1, nil
	case "false", "f", "no", "n", "off", "0":
		return 0, nil
	}
	return 0, errNotBool
}

// SetJSON is Set for a valid JSON value.
func (f *Field) SetJSON(out *tuple.Vector, row int, value []byte) error {
	switch {
	case !utf8.Valid(value):
		return f.BadValue(value, errors.New("it is not valid UTF-8"))
	case value[0] == 'n':
		out.SetNil(row)
		return nil
	case jsontext.IsNotFinite(value):
		return f.BadValue(value, ErrNotFinite)
	case f.Type == tuple.JSON || f.Type == tuple.List:
	case value[0] == '"':
		value = jsontext.AppendUnescaped(nil, value[1:len(value)-1])
	case value[0] == '{' || value[0] == '[':
		return f.BadValue(value, ErrComposite)
	}
	return f.Set(out, row, value)
}

// Excerpt quotes the start of a value, for a message.
func Excerpt(text []byte) string {
	const most = 60
	if len(text) > most*utf8.UTFMax || utf8.RuneCount(text) > most {
		return fmt.Sprintf("%.*q...", most, text)
	}
	return fmt.Sprintf("%q", text)
}
