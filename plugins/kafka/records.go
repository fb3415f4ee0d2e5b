package kafka

import (
	"sync"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// records is the contents of some batches, a column for each part of a record.
type records struct {
	keys, values [][]byte
	offsets      []int64
	times        []int64  // in milliseconds
	headers      [][]byte // empty unless hasHeaders
	hasHeaders   bool

	decompressor kgo.Decompressor
	buffers      [][]byte // for decompressed batches
	used         int      // how many of them hold records
	bytes        int
}

var recordsPool = sync.Pool{New: func() any {
	r := &records{}
	r.decompressor = kgo.DefaultDecompressor(r)
	return r
}}

func newRecords() *records { return recordsPool.Get().(*records) }

func (r *records) reset() {
	r.keys, r.values, r.offsets, r.times, r.used, r.bytes = r.keys[:0], r.values[:0], r.offsets[:0], r.times[:0], 0, 0
	r.headers = r.headers[:0]
}

func (r *records) release() {
	// Left in the pool, these would keep whole responses alive.
	clear(r.keys[:cap(r.keys)])
	clear(r.values[:cap(r.values)])
	clear(r.headers[:cap(r.headers)])
	r.reset()
	r.hasHeaders = false
	recordsPool.Put(r)
}

// GetDecompressBytes implements kgo.PoolDecompressBytes.
func (r *records) GetDecompressBytes([]byte, kgo.CompressionCodecType) []byte {
	return r.buffers[r.used]
}

// PutDecompressBytes implements kgo.PoolDecompressBytes.
func (*records) PutDecompressBytes([]byte) {}

func (r *records) decompress(text []byte, codec kgo.CompressionCodecType) (_ []byte, err error) {
	if codec == kgo.CodecNone {
		return text, nil
	}
	if r.used == len(r.buffers) {
		r.buffers = append(r.buffers, nil)
	}
	r.buffers[r.used], err = r.decompressor.Decompress(text, codec)
	r.used++
	return r.buffers[r.used-1], err
}

// add appends a batch's records. It allocates nothing for each.
func (r *records) add(b *batch) error {
	if b.raw[magicAt] < currentMagic {
		return r.addMessageSet(b)
	}
	var header kmsg.RecordBatch
	if err := header.ReadFrom(b.raw); err != nil {
		return err
	}
	text, err := r.decompress(header.Records, kgo.CompressionCodecType(header.Attributes&codecBits))
	if err != nil {
		return err
	}
	r.bytes += len(text)
	all := kbin.Reader{Src: text}
	for range header.NumRecords {
		record := kbin.Reader{Src: all.VarintBytes()}
		record.Int8() // attributes, of which there are none
		time := header.FirstTimestamp + record.Varlong()
		offset := header.FirstOffset + int64(record.Varint())
		key, value := record.VarintBytes(), record.VarintBytes()
		if header.Attributes&appendTimeBit != 0 {
			time = header.MaxTimestamp
		}
		switch {
		case !record.Ok():
			return kerr.CorruptMessage
		case offset >= b.to.offset:
			return nil
		case offset >= b.from:
			r.append(key, value, record.Src, offset, time)
		}
	}
	return nil
}

var sharedDecompressor = kgo.DefaultDecompressor()

func (r *records) addMessageSet(b *batch) error {
	options := kgo.ProcessFetchPartitionOpts{Offset: b.from}
	set, _ := kgo.ProcessFetchPartition(options, &kmsg.FetchResponseTopicPartition{RecordBatches: b.raw}, sharedDecompressor, nil)
	for _, record := range set.Records {
		if record.Offset < b.to.offset {
			r.append(record.Key, record.Value, nil, record.Offset, record.Timestamp.UnixMilli())
		}
	}
	return set.Err
}

func (r *records) append(key, value, headers []byte, offset, time int64) {
	if r.hasHeaders {
		r.headers = append(r.headers, headers)
	}
	r.keys, r.values, r.offsets, r.times = append(r.keys, key), append(r.values, value), append(r.offsets, offset), append(r.times, time)
}
