package page

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"tridentctl/plugins/tuple"
)

var errBadLevel = errors.New("it has a level that the schema does not allow")

// Content is a decoded page. Its memory is used again by the next Decode.
type Content struct {
	// Definitions has a level for each value, or is empty if none is null. Repetitions is
	// empty unless the column repeats.
	Definitions, Repetitions []uint32
	// The values that are not null are Indices into the dictionary, or else they are in
	// Values, which has the type Int, Float or Bytes.
	UsesDictionary bool
	Indices        []uint32
	Values         tuple.Vector

	plain, joined []byte
	lengths       [2][]int64
}

func resize[T byte | uint32 | int64 | float64 | tuple.Span](s []T, n int) []T {
	return slices.Grow(s[:0], n+padding)[:n]
}

// countRows has to decode the levels of a repeated column, as only they tell where rows start.
func (p *Page) countRows() error {
	if p.Rows = p.Count; p.leaf.Repetition == 0 {
		return nil
	}
	var c Content
	if p.header.Type == format.DataPage {
		plain, err := p.plainBody(&c)
		if err != nil {
			return err
		}
		p.body, p.codec, p.header.CRC = plain, format.Uncompressed, 0 // so it is decompressed once
	}
	if _, err := p.decodeLevels(&c, p.body); err != nil {
		return err
	}
	for _, level := range c.Repetitions {
		if level > 0 {
			p.Rows--
		}
	}
	return nil
}

// Decode fills c.
func (p *Page) Decode(c *Content) error {
	if err := p.decode(c); err != nil {
		return p.Refuse(err)
	}
	return nil
}

func (p *Page) decode(c *Content) error {
	data, err := p.plainBody(c)
	if err != nil {
		return err
	}
	c.Definitions, c.Repetitions = c.Definitions[:0], c.Repetitions[:0]
	if p.IsDictionary() {
		return c.decodeValues(p.leaf, format.Plain, data, p.Count)
	}
	if data, err = p.decodeLevels(c, data); err != nil {
		return err
	}
	count, encoding := p.Count, p.header.DataPageHeader.V.Encoding
	for _, level := range c.Definitions {
		if level < p.leaf.Definition {
			count--
		}
	}
	if v2 := &p.header.DataPageHeaderV2.V; p.header.Type == format.DataPageV2 {
		if encoding = v2.Encoding; count > 0 && (v2.IsCompressed.V || !v2.IsCompressed.Valid) {
			if data, err = c.decompress(p.codec, data, p.Size()-(len(p.body)-len(data))); err != nil {
				return err
			}
		}
	}
	return c.decodeValues(p.leaf, encoding, data, count)
}

// plainBody checks and decompresses the page. One of version 2 is left as it is, since only its values are compressed.
func (p *Page) plainBody(c *Content) ([]byte, error) {
	if p.header.CRC != 0 && crc32.ChecksumIEEE(p.body) != uint32(p.header.CRC) {
		return nil, errors.New("its checksum does not match")
	}
	if p.header.Type == format.DataPageV2 {
		return p.body, nil
	}
	return c.decompress(p.codec, p.body, p.Size())
}

// decodeLevels returns what follows them.
func (p *Page) decodeLevels(c *Content, data []byte) (rest []byte, err error) {
	v1, v2 := &p.header.DataPageHeader.V, &p.header.DataPageHeaderV2.V
	if c.Repetitions, data, err = p.levels(c.Repetitions, data, p.leaf.Repetition, v1.RepetitionLevelEncoding, v2.RepetitionLevelsByteLength, false); err != nil {
		return nil, err
	}
	c.Definitions, rest, err = p.levels(c.Definitions, data, p.leaf.Definition, v1.DefinitionLevelEncoding, v2.DefinitionLevelsByteLength, true)
	return rest, err
}

// levels decodes one kind of level. If mayOmit is set, it may give none when all are the highest.
func (p *Page) levels(dst []uint32, data []byte, highest uint32, v1 format.Encoding, v2Bytes int32, mayOmit bool) (_ []uint32, rest []byte, err error) {
	width, size, decode := uint(bits.Len32(highest)), int(v2Bytes), decodeHybrid
	switch {
	case p.header.Type == format.DataPageV2:
	case highest == 0:
		size = 0
	case v1 == format.BitPacked:
		size, decode, mayOmit = (p.Count*int(width)+7)/8, decodeBitPacked, false
	case v1 != format.RLE:
		return nil, nil, fmt.Errorf("its levels have the encoding %s", v1)
	case len(data) < 4:
		return nil, nil, errShort
	default:
		size, data = int(binary.LittleEndian.Uint32(data)), data[4:]
	}
	if size < 0 || size > len(data) {
		return nil, nil, errShort
	}
	if highest == 0 || p.Count == 0 || mayOmit && isOneRun(data[:size], p.Count, highest) {
		return dst[:0], data[size:], nil
	}
	dst = resize(dst, p.Count)
	if err := decode(dst, data[:size], width); err != nil {
		return nil, nil, err
	}
	if Largest(dst) > highest {
		return nil, nil, errBadLevel
	}
	return dst, data[size:], nil
}
