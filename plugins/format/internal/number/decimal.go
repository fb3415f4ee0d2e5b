package number

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"tridentctl/plugins/decimal"
	"tridentctl/plugins/tuple"
)

// ReadDecimals is ReadFloats for decimals. It stops at a cell with more places than the scale.
func ReadDecimals(out []decimal.Unscaled, cells []tuple.Span, text []byte, point byte, scale int) int {
	out, text = out[:len(cells)], text[:cap(text)]
	for i, cell := range cells {
		minus := IsMinus(text[cell.Start])
		at := cell.Start + minus
		value, places := longDecimal(text, at, cell.End-at, point)
		if value > math.MaxInt64 || int(places) > scale {
			return i
		}
		x, inRange := decimal.FromInt(int64(value^-uint64(minus))+int64(minus)).Rescale(scale-int(places), decimal.HalfAwayFromZero)
		if !inRange {
			return i
		}
		out[i] = x
	}
	return len(cells)
}

// ParseDecimal reads a decimal exactly. Places beyond the scale must be zeros.
func (s Style) ParseDecimal(text []byte, scale int) (decimal.Unscaled, error) {
	n, err := s.split(text)
	if err != nil {
		return decimal.Unscaled{}, err
	}
	x, err := decimal.Parse(n.appendSize(make([]byte, 0, 48)), scale)
	switch {
	case errors.Is(err, decimal.ErrPlaces):
		return x, fmt.Errorf("%w; raise `scale`, or read the field as a string and round it with decimal(x, %d)", err, scale)
	case err != nil:
		return x, fmt.Errorf("%w; lower `scale`, or read the field as a float", err)
	case s.HasOptions && n.exponent != nil && n.isRounded(x, scale):
		return x, errRounded
	case n.negative:
		return x.Neg(), nil
	}
	return x, nil
}

// isRounded reports whether size, which was read from n, is a long number whose last whole
// digits were left out.
func (n parts) isRounded(size decimal.Unscaled, scale int) bool {
	written := len(bytes.TrimLeft(bytes.Join([][]byte{n.whole, n.fraction}, nil), "0"))
	whole, _, _ := bytes.Cut(size.Format(nil, scale), []byte("."))
	return len(whole) > max(written, mostUnrounded)
}
