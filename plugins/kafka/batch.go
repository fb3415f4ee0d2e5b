package kafka

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The layout of a record batch: https://kafka.apache.org/documentation/#recordbatch
const (
	lengthAt      = 8
	lengthEnd     = 12
	magicAt       = 16
	checksumEnd   = 21
	currentMagic  = 2 // earlier ones are message sets, from before Kafka 0.11
	codecBits     = 0x07
	appendTimeBit = 0x08
	inTransaction = 0x10
	controlBit    = 0x20

	// usualCompression guesses at a size that only decompressing would tell.
	usualCompression = 4
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// batch is a record batch as the broker sent it, or some of its records.
type batch struct {
	raw     []byte
	from    int64
	to      cursor
	records int
	size    int     // roughly, the bytes of those records when decompressed
	offsets []int64 // those of the records, once gaps between them had to be known
}

// committedBatches returns the committed records of an answer from a cursor on, and where
// the next fetch starts. That may be well past the last record.
func committedBatches(a answer, at cursor) ([]batch, cursor, error) {
	var batches []batch
	aborts := newAborts(a.AbortedTransactions)
	for rest := a.RecordBatches; len(rest) > magicAt; {
		size := lengthEnd + int(binary.BigEndian.Uint32(rest[lengthAt:]))
		if size > len(rest) {
			break // the broker cuts the last one short
		}
		var header kmsg.RecordBatch
		b, err := readBatch(rest[:size], &header)
		if err == nil && aborts.admits(&header, b.to.offset) && b.to.offset > at.offset {
			if b, err = b.within(at.offset, math.MaxInt64); b.records > 0 {
				b.to.topicID = at.topicID
				if len(batches) == cap(batches) {
					batches = slices.Grow(batches, len(rest)/size) // a slow producer sends many small batches of about one size
				}
				batches = append(batches, b)
			}
		}
		if err != nil {
			return nil, at, fmt.Errorf("offset %d: %w", at.offset, err)
		}
		if rest = rest[size:]; b.to.offset > at.offset {
			at.offset, at.epoch = b.to.offset, b.to.epoch
		}
	}
	return batches, at, nil
}

func readBatch(raw []byte, header *kmsg.RecordBatch) (batch, error) {
	if len(raw) > magicAt && raw[magicAt] < currentMagic {
		b := batch{raw: raw, to: cursor{offset: int64(binary.BigEndian.Uint64(raw)) + 1, epoch: noEpoch}, size: len(raw)}
		err := b.findOffsets()
		b.records = len(b.offsets)
		return b, err
	}
	if header.ReadFrom(raw) != nil || header.Magic != currentMagic || uint32(header.CRC) != crc32.Checksum(raw[checksumEnd:], castagnoli) {
		return batch{}, kerr.CorruptMessage
	}
	b := batch{raw: raw, from: header.FirstOffset, records: int(header.NumRecords), size: len(raw)}
	b.to = cursor{offset: header.FirstOffset + int64(header.LastOffsetDelta) + 1, epoch: header.PartitionLeaderEpoch}
	if header.Attributes&codecBits != 0 {
		b.size *= usualCompression
	}
	return b, nil
}

func (b *batch) hasGaps() bool { return int64(b.records) != b.to.offset-b.from }

func (b *batch) findOffsets() error {
	if b.offsets != nil {
		return nil
	}
	r := newRecords()
	defer r.release()
	err := r.add(b)
	b.offsets = slices.Clone(r.offsets)
	return err
}

// within returns the records from one offset up to another.
func (b batch) within(from, to int64) (batch, error) {
	from, to = max(from, b.from), min(to, b.to.offset)
	if from == b.from && to == b.to.offset {
		return b, nil
	}
	records := int(max(to-from, 0))
	if b.hasGaps() {
		if err := b.findOffsets(); err != nil {
			return b, err
		}
		first, _ := slices.BinarySearch(b.offsets, from)
		records, _ = slices.BinarySearch(b.offsets[first:], to)
		b.offsets = b.offsets[first : first+records]
	}
	b.size = max(1, b.size*records/max(b.records, 1))
	b.from, b.to.offset, b.records = from, to, records
	return b, nil
}

// cut splits a batch after some of its records.
func (b batch) cut(records int) (head, tail batch, err error) {
	at := b.from + int64(records)
	if b.hasGaps() {
		if err := b.findOffsets(); err != nil || len(b.offsets) <= records {
			return b, b, cmp.Or(err, error(kerr.CorruptMessage))
		}
		at = b.offsets[records]
	}
	if head, err = b.within(b.from, at); err == nil {
		tail, err = b.within(at, b.to.offset)
	}
	return head, tail, err
}

// aborts follows the aborted transactions of one answer. A broker sends their
// records like any others, and only lists where each began.
type aborts struct {
	ahead []kmsg.FetchResponseTopicPartitionAbortedTransaction
	open  map[int64]bool // by producer
}

func newAborts(list []kmsg.FetchResponseTopicPartitionAbortedTransaction) aborts {
	slices.SortFunc(list, func(a, b kmsg.FetchResponseTopicPartitionAbortedTransaction) int {
		return cmp.Compare(a.FirstOffset, b.FirstOffset)
	})
	return aborts{ahead: list, open: map[int64]bool{}}
}

// admits is shown each batch in turn, and reports whether it holds committed data.
func (a *aborts) admits(header *kmsg.RecordBatch, end int64) bool {
	for len(a.ahead) > 0 && a.ahead[0].FirstOffset < end {
		a.open[a.ahead[0].ProducerID], a.ahead = true, a.ahead[1:]
	}
	if header.Attributes&controlBit != 0 {
		delete(a.open, header.ProducerID)
		return false
	}
	return header.Attributes&inTransaction == 0 || !a.open[header.ProducerID]
}
