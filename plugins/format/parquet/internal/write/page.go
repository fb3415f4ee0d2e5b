package write

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"tridentctl/plugins/tuple"
)

// page is encoded by a goroutine of its own. Only its use of the column's dictionary keeps to an order.
type page struct {
	column        *column
	rows          *shredded // nil if it ends a chunk
	group         int       // the number of its row group
	before, after chan struct{}

	// These are set once done is closed.
	done           chan struct{}
	encoded        []byte // with its header; nil for the end of a chunk that has no dictionary
	plainBytes     int
	entries, nulls int64
	bounds         bounds
	err            error
}

func (p *page) endsChunk() bool { return p.rows == nil }

func (p *page) encode(codec format.CompressionCodec) {
	defer close(p.done)
	<-p.before
	w := newPageWriter(codec)
	defer w.free()
	if p.endsChunk() {
		p.err = p.encodeDictionary(w)
		return
	}
	p.err = p.encodeRows(w)
	shreddedPool.Put(p.rows)
}

func (p *page) encodeDictionary(w *pageWriter) (err error) {
	c, count := p.column, 0
	if d := c.dictionary; d != nil {
		count, w.body = d.len(), append(w.body[:0], d.values...)
		d.reset()
	}
	c.hasPlainPage = false
	close(p.after)
	if count == 0 {
		return nil
	}
	p.bounds.add(c.scalar, c.width, w.body)
	header := format.DictionaryPageHeader{NumValues: int32(count), Encoding: format.Plain}
	p.encoded, p.plainBytes, err = w.encode(format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)}, w.body)
	return err
}

func (p *page) encodeRows(w *pageWriter) (err error) {
	c, definitions := p.column, p.rows.definitions
	if c.timeUnit > 1 {
		roundDown(p.rows.values, c.timeUnit)
	}
	indexBits := c.lookUp(w, p.rows.values)
	close(p.after)

	p.entries = int64(len(definitions))
	p.nulls = p.entries - int64(bytes.Count(definitions, []byte{c.highestDefinition()}))
	header := format.DataPageHeader{
		NumValues: int32(p.entries), Encoding: format.Plain, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: format.Statistics{NullCount: p.nulls},
	}
	if w.body, err = w.appendLevels(w.body[:0], p.rows.repetitions, byte(c.depth)); err != nil {
		return err
	}
	if w.body, err = w.appendLevels(w.body, definitions, c.highestDefinition()); err != nil {
		return err
	}
	if indexBits == 0 {
		p.bounds.add(c.scalar, c.width, p.rows.values)
		w.body = appendPlain(w.body, c.scalar, p.rows.values)
	} else {
		if w.encoded, err = (&rle.Encoding{BitWidth: indexBits}).EncodeInt32(w.encoded, w.indices); err != nil {
			return err
		}
		w.body, header.Encoding = append(append(w.body, byte(indexBits)), w.encoded...), format.RLEDictionary
	}
	p.encoded, p.plainBytes, err = w.encode(format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(header)}, w.body)
	return err
}

// lookUp puts the numbers of a page's values in w.indices, and returns how many bits each needs, or 0 if the page is to be plain.
func (c *column) lookUp(w *pageWriter, values []byte) (indexBits int) {
	d := c.dictionary
	if d == nil || c.hasPlainPage || len(values) == 0 {
		return 0
	}
	var pays bool
	if w.indices, pays = d.add(w.indices[:0], values); pays {
		return max(1, bits.Len(uint(d.len()-1)))
	}
	if c.hasPlainPage = true; d.len() == 0 {
		c.dictionary = nil
	}
	return 0
}

func appendPlain(dst []byte, t tuple.Type, values []byte) []byte {
	if t != tuple.Bool {
		return append(dst, values...)
	}
	for eight := range slices.Chunk(values, 8) {
		var packed byte
		for i, bit := range eight {
			packed |= bit << i
		}
		dst = append(dst, packed)
	}
	return dst
}

// roundDown turns nanoseconds into a larger unit.
func roundDown(times []byte, unit int64) {
	for ; len(times) >= 8; times = times[8:] {
		t := int64(binary.LittleEndian.Uint64(times))
		binary.LittleEndian.PutUint64(times, uint64(t/unit+(t%unit)>>63))
	}
}
