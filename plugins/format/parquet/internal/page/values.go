package page

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/parquet-go/parquet-go/encoding/alp"
	"github.com/parquet-go/parquet-go/format"

	"tridentctl/plugins/format/internal/record"
	"tridentctl/plugins/format/parquet/internal/footer"
	"tridentctl/plugins/tuple"
)

var errBadLength = errors.New("it has a value of an impossible length")

func (c *Content) decodeValues(leaf *footer.Node, encoding format.Encoding, data []byte, count int) error {
	v := &c.Values
	*v = tuple.Vector{Type: tuple.Int, Ints: v.Ints[:0], Floats: v.Floats[:0], Spans: v.Spans[:0]}
	isFloat := leaf.Physical == format.Float || leaf.Physical == format.Double
	if isFloat {
		v.Type = tuple.Float
	} else if leaf.IsBytes() {
		v.Type = tuple.Bytes
	}
	c.UsesDictionary = count > 0 && (encoding == format.RLEDictionary || encoding == format.PlainDictionary) //nolint:staticcheck // old files have it
	switch {
	case count == 0:
		return nil
	case len(data) == 0:
		return errShort
	case c.UsesDictionary:
		c.Indices = resize(c.Indices, count)
		return decodeHybrid(c.Indices, data[1:], uint(data[0]))
	case leaf.Physical == format.Boolean && (encoding == format.Plain || encoding == format.RLE):
		return c.decodeBooleans(encoding, data, count)
	case encoding == format.Plain && leaf.Width == 0:
		return c.decodeByteArrays(data, count)
	case (encoding == format.Plain || encoding == format.ByteStreamSplit) && leaf.Width > 0:
		if len(data)/leaf.Width < count {
			return errShort
		}
		if encoding == format.ByteStreamSplit {
			data = c.joinStreams(data, count, leaf.Width)
		}
		c.decodeFixed(leaf, data, count)
		return nil
	case encoding == format.DeltaBinaryPacked && v.Type == tuple.Int && leaf.Width > 0:
		v.Ints = resize(v.Ints, count)
		_, err := decodeDeltas(v.Ints, data)
		extend(leaf, v.Ints)
		return err
	case (encoding == format.DeltaLengthByteArray || encoding == format.DeltaByteArray) && leaf.IsBytes():
		return c.decodeDeltaBytes(leaf, encoding == format.DeltaByteArray, data, count)
	case encoding == format.ALP && isFloat:
		return c.decodeALP(leaf, data, count)
	default:
		return fmt.Errorf("its values of type %s have the encoding %s (%d), which is not supported", leaf.Physical, encoding, int(encoding))
	}
}

func (c *Content) decodeBooleans(encoding format.Encoding, data []byte, count int) (err error) {
	if c.Indices = resize(c.Indices, count); encoding == format.Plain {
		err = unpack(c.Indices, data, 1)
	} else {
		err = decodeHybrid(c.Indices, data[min(4, len(data)):], 1) // after their length
	}
	c.Values.Ints = resize(c.Values.Ints, count)
	for i, bit := range c.Indices {
		c.Values.Ints[i] = int64(bit & 1)
	}
	return err
}

func (c *Content) decodeByteArrays(data []byte, count int) error {
	if len(data)/4 < count {
		return errShort
	}
	spans, end := resize(c.Values.Spans, count), 0
	for i := range spans {
		start := end + 4
		if start > len(data) {
			return errShort
		}
		end = start + int(binary.LittleEndian.Uint32(data[end:start]))
		spans[i] = tuple.Span{Start: uint32(start), End: uint32(end)}
	}
	if end > len(data) {
		return errShort
	}
	c.Values.Spans, c.Values.Bytes = spans, data[:end]
	return nil
}

// joinStreams undoes BYTE_STREAM_SPLIT.
func (c *Content) joinStreams(data []byte, count, width int) []byte {
	c.joined = resize(c.joined, count*width)
	for stream := range width {
		for i, b := range data[stream*(len(data)/width):][:count] {
			c.joined[i*width+stream] = b
		}
	}
	return c.joined
}

func (c *Content) decodeFixed(leaf *footer.Node, data []byte, count int) {
	v := &c.Values
	v.Resize(count)
	switch leaf.Physical {
	case format.Int32:
		for i := range v.Ints {
			v.Ints[i] = int64(binary.LittleEndian.Uint32(data[4*i:]))
		}
		extend(leaf, v.Ints)
	case format.Int64:
		for i := range v.Ints {
			v.Ints[i] = int64(binary.LittleEndian.Uint64(data[8*i:]))
		}
	case format.Float:
		for i := range v.Floats {
			v.Floats[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])))
		}
	case format.Double:
		for i := range v.Floats {
			v.Floats[i] = math.Float64frombits(binary.LittleEndian.Uint64(data[8*i:]))
		}
	default:
		v.Bytes = data
		for i := range v.Spans {
			v.Spans[i] = tuple.Span{Start: uint32(i * leaf.Width), End: uint32((i + 1) * leaf.Width)}
		}
	}
}

// extend gives numbers of 32 bits their upper half.
func extend(leaf *footer.Node, numbers []int64) {
	if leaf.Physical != format.Int32 {
		return
	}
	mask := int64(-1)
	if leaf.Kind == record.Uint {
		mask = math.MaxUint32
	}
	for i, x := range numbers {
		numbers[i] = int64(int32(x)) & mask
	}
}

// decodeDeltaBytes reads DELTA_LENGTH_BYTE_ARRAY or, if each value shares a prefix with the one before, DELTA_BYTE_ARRAY.
func (c *Content) decodeDeltaBytes(leaf *footer.Node, hasPrefixes bool, data []byte, count int) (err error) {
	prefixes, suffixes := resize(c.lengths[0], count), resize(c.lengths[1], count)
	c.lengths = [2][]int64{prefixes, suffixes}
	if !hasPrefixes {
		clear(prefixes)
	} else if data, err = decodeDeltas(prefixes, data); err != nil {
		return err
	}
	if data, err = decodeDeltas(suffixes, data); err != nil {
		return err
	}
	var total, stored, previous int64
	for i := range suffixes {
		prefixes[i], suffixes[i] = int64(uint32(prefixes[i])), int64(uint32(suffixes[i]))
		length := prefixes[i] + suffixes[i]
		if prefixes[i] > previous || leaf.Width > 0 && length != int64(leaf.Width) {
			return errBadLength
		}
		if total, stored, previous = total+length, stored+suffixes[i], length; total > MostBytes {
			return fmt.Errorf("its values claim more than the limit of %d MiB", MostBytes>>20)
		}
	}
	if stored > int64(len(data)) {
		return errShort
	}
	joined, spans, before := resize(c.joined, int(total))[:0], resize(c.Values.Spans, count), 0
	for i := range spans {
		start := len(joined)
		joined = append(append(joined, joined[before:][:prefixes[i]]...), data[:suffixes[i]]...)
		spans[i], data, before = tuple.Span{Start: uint32(start), End: uint32(len(joined))}, data[suffixes[i]:], start
	}
	c.joined, c.Values.Bytes, c.Values.Spans = joined, joined, spans
	return nil
}

func (c *Content) decodeALP(leaf *footer.Node, data []byte, count int) (err error) {
	const countAt = 3
	if len(data) < countAt+4 || int(binary.LittleEndian.Uint32(data[countAt:])) != count {
		return errors.New("its header and its values differ in their count")
	}
	if leaf.Physical == format.Double {
		c.Values.Floats, err = new(alp.Encoding).DecodeDouble(c.Values.Floats, data)
		return err
	}
	narrow, err := new(alp.Encoding).DecodeFloat(nil, data)
	for _, x := range narrow {
		c.Values.Floats = append(c.Values.Floats, float64(x))
	}
	return err
}
