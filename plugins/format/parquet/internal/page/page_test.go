package page

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"tridentctl/plugins/format/parquet/internal/footer"
)

// The example of the specification's Encodings.md.
func TestDeprecatedBitPacking(t *testing.T) {
	levels := make([]uint32, 8)
	if err := decodeBitPacked(levels, []byte{0b00000101, 0b00111001, 0b01110111}, 3); err != nil || !slices.Equal(levels, []uint32{0, 1, 2, 3, 4, 5, 6, 7}) {
		t.Error(levels, err)
	}
}

func TestHadoopLZ4(t *testing.T) {
	const block = "\x00\x00\x00\x02\x00\x00\x00\x03\x20ab"
	for _, packed := range []string{block + block, "\x40abab"} {
		if plain, err := new(Content).decompress(format.Lz4, []byte(packed), 4); string(plain) != "abab" {
			t.Errorf("%q gives %q and %v", packed, plain, err)
		}
	}
}

func TestALP(t *testing.T) {
	// One vector of 2 values, with exponent 1, the frame 15, and deltas of 4 bits.
	data := slices.Concat([]byte{0, 0, 10, 2, 0, 0, 0, 4, 0, 0, 0, 1, 0, 0, 0}, binary.LittleEndian.AppendUint64(nil, 15), []byte{4, 0xa0})
	var c Content
	err := c.decodeValues(&footer.Node{Type: footer.Type{Physical: format.Double, Width: 8}}, format.ALP, data, 2)
	if err != nil || !slices.Equal(c.Values.Floats, []float64{1.5, 2.5}) {
		t.Error(c.Values.Floats, err)
	}
}

func FuzzValues(f *testing.F) {
	types := []footer.Type{
		{Physical: format.Boolean}, {Physical: format.Int32, Width: 4}, {Physical: format.Int64, Width: 8}, {Physical: format.Int96, Width: 12},
		{Physical: format.Float, Width: 4}, {Physical: format.Double, Width: 8}, {Physical: format.ByteArray}, {Physical: format.FixedLenByteArray, Width: 3},
	}
	for encoding := range uint8(format.ALP) + 1 {
		for _, physical := range []uint8{2, 6} {
			f.Add(physical, encoding, uint8(2), []byte("\x80\x01\x04\x02\x00\x02\x00\x00\x00\x00\x80\x01\x04\x02\x02\x00\x00\x00\x00\x00ab"))
		}
	}
	f.Fuzz(func(t *testing.T, physical, encoding, count uint8, data []byte) {
		var c Content
		if c.decodeValues(&footer.Node{Type: types[int(physical)%len(types)]}, format.Encoding(encoding), data, int(count)) != nil {
			return
		}
		if c.UsesDictionary && len(c.Indices) != int(count) || !c.UsesDictionary && c.Values.Len() != int(count) {
			t.Fatalf("%d indices and %d values, want %d", len(c.Indices), c.Values.Len(), count)
		}
		for _, span := range c.Values.Spans {
			if span.Start > span.End || span.End > uint32(len(c.Values.Bytes)) {
				t.Fatalf("%v is outside %d bytes", span, len(c.Values.Bytes))
			}
		}
	})
}
