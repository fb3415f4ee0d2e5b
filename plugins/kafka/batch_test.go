package kafka

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tridentctl/plugins"
	"tridentctl/plugins/plugintest"
	"tridentctl/plugins/tuple"
)

// appendBatch fills in the length, the count and the checksum.
func appendBatch(log []byte, header kmsg.RecordBatch, records ...kmsg.Record) []byte {
	for _, r := range records {
		r.Length = int32(len(r.AppendTo(nil)) - 1)
		header.Records = r.AppendTo(header.Records)
	}
	header.Magic, header.NumRecords = currentMagic, int32(len(records))
	raw := header.AppendTo(nil)
	binary.BigEndian.PutUint32(raw[lengthAt:], uint32(len(raw)-lengthEnd))
	binary.BigEndian.PutUint32(raw[checksumEnd-4:], crc32.Checksum(raw[checksumEnd:], castagnoli))
	return append(log, raw...)
}

func appendOldMessage(log []byte, offset int64) []byte {
	raw := (&kmsg.MessageV1{Offset: offset, Magic: 1, Timestamp: 7, Value: []byte("old")}).AppendTo(nil)
	binary.BigEndian.PutUint32(raw[lengthAt:], uint32(len(raw)-lengthEnd))
	binary.BigEndian.PutUint32(raw[lengthEnd:], crc32.ChecksumIEEE(raw[magicAt:]))
	return append(log, raw...)
}

// drawLog makes an answer with gaps, empty batches, old messages, and transactions that interleave.
func drawLog(random *rand.Rand) answer {
	a, next := &kmsg.FetchResponseTopicPartition{}, int64(0)
	began := map[int64]int64{} // by producer
	for range random.IntN(13) {
		next += random.Int64N(3)
		header := kmsg.RecordBatch{FirstOffset: next, ProducerID: random.Int64N(4) - 2}
		first, isOpen := began[header.ProducerID]
		switch {
		case header.ProducerID == -2:
			a.RecordBatches = appendOldMessage(a.RecordBatches, next)
		case isOpen && random.IntN(2) == 0:
			outcome := byte(random.IntN(2))
			if delete(began, header.ProducerID); outcome == 0 {
				a.AbortedTransactions = append(a.AbortedTransactions,
					kmsg.FetchResponseTopicPartitionAbortedTransaction{ProducerID: header.ProducerID, FirstOffset: first})
			}
			header.Attributes = controlBit | inTransaction
			a.RecordBatches = appendBatch(a.RecordBatches, header, kmsg.Record{Key: []byte{0, 0, 0, outcome}})
		default:
			if header.ProducerID >= 0 {
				if header.Attributes = inTransaction; !isOpen {
					began[header.ProducerID] = next
				}
			}
			var records []kmsg.Record
			header.LastOffsetDelta = random.Int32N(6)
			for delta := range header.LastOffsetDelta + 1 {
				if random.IntN(4) > 0 {
					records = append(records, kmsg.Record{OffsetDelta: delta, TimestampDelta64: 3, Value: fmt.Append(nil, next, delta)})
				}
			}
			a.RecordBatches = appendBatch(a.RecordBatches, header, records...)
		}
		next += int64(header.LastOffsetDelta) + 1
	}
	a.RecordBatches = a.RecordBatches[:max(0, len(a.RecordBatches)-random.IntN(31))]
	return a
}

func TestBatchesReadAsFranzGoReadsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		a, from, rows := drawLog(random), random.Int64N(4), random.IntN(4)+1
		var got, want []string
		// franz-go expects no batch that ends before the offset, so it reads them all.
		all, end := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{IsolationLevel: kgo.ReadCommitted()}, a, sharedDecompressor, nil)
		for _, r := range all.Records {
			if r.Offset >= from {
				want = append(want, fmt.Sprint(r.Offset, r.Timestamp.UnixMilli(), string(r.Value)))
			}
		}
		batches, next, err := committedBatches(a, cursor{offset: from})
		p := &partition{queue: batches, fetched: next}
		for err == nil && len(p.queue) > 0 {
			r := newRecords()
			batches, err = p.take(plugins.Limit{Bytes: 1 << 20, Rows: rows})
			for i := 0; i < len(batches) && err == nil; i++ {
				err = r.add(&batches[i])
			}
			if len(r.values) != rows && len(p.queue) > 0 {
				t.Fatalf("took %d records", len(r.values))
			}
			for i, value := range r.values {
				got = append(got, fmt.Sprint(r.offsets[i], r.times[i], string(value)))
			}
		}
		if err != nil || !slices.Equal(got, want) || next.offset != max(end, from) || p.at.records != int64(len(want)) {
			t.Fatalf("got %q to %d, %v\nwant %q to %d", got, next.offset, err, want, end)
		}
	}
}

// FuzzBatches gives any header and records a right checksum, so that they are looked into.
func FuzzBatches(f *testing.F) {
	f.Add(appendBatch(nil, kmsg.RecordBatch{LastOffsetDelta: 4}, kmsg.Record{Value: []byte("a")}, kmsg.Record{OffsetDelta: 3}), int64(0))
	f.Add(appendOldMessage(nil, 2), int64(1))
	f.Fuzz(func(t *testing.T, raw []byte, from int64) {
		if raw = slices.Clone(raw); len(raw) > checksumEnd && raw[magicAt] == currentMagic {
			binary.BigEndian.PutUint32(raw[checksumEnd-4:], crc32.Checksum(raw[checksumEnd:], castagnoli))
		}
		batches, next, err := committedBatches(&kmsg.FetchResponseTopicPartition{RecordBatches: raw}, cursor{offset: max(from, 0)})
		p, r := &partition{queue: batches, fetched: next}, newRecords()
		defer r.release()
		for tries := 0; err == nil && len(p.queue) > 0 && tries < 20; tries++ {
			if batches, err = p.take(plugins.Limit{Bytes: 1, Rows: 1}); err == nil {
				err = r.add(&batches[0])
			}
		}
		if slices.ContainsFunc(r.offsets, func(offset int64) bool { return offset < from || offset >= next.offset }) {
			t.Errorf("offsets %d from %d to %d", r.offsets, from, next.offset)
		}
	})
}

func TestADamagedBatchIsRefused(t *testing.T) {
	raw := appendBatch(nil, kmsg.RecordBatch{}, kmsg.Record{Value: []byte("a")})
	raw[len(raw)-2] ^= 1
	if batches, _, err := committedBatches(&kmsg.FetchResponseTopicPartition{RecordBatches: raw}, cursor{}); err == nil {
		t.Errorf("got %v", batches)
	}
}

func TestAFetchThatOthersFilledIsNotCountedAsEmpty(t *testing.T) {
	p := &partition{emitted: position{}.encode()}
	for _, othersHadRecords := range []bool{true, false} {
		for range emptyFetchLimit {
			p.accept(&kmsg.FetchResponseTopicPartition{HighWatermark: 9, LastStableOffset: 9}, nil, p.fetched, othersHadRecords)
		}
		if p.hasFetchedAll() || (p.emptyFetches == 0) != othersHadRecords {
			t.Errorf("when others had records is %v, got %+v", othersHadRecords, p.fetchStatus)
		}
	}
}

type rowCounter int

func (n *rowCounter) Emit(c *tuple.Chunk) error       { *n += rowCounter(c.Len); return nil }
func (*rowCounter) Reject(b *plugins.BadRecord) error { return b }

// order is a message for examples/kafka-postgres.
func order(id, customer, product int, status string, cents int) []byte {
	return fmt.Appendf(nil, `{"id":%d,"customer":"c%07d","product":"p%04d","status":"%s","cents":%d,"at":%d}`,
		id, customer, product, status, cents, 1767225600000+id)
}

func BenchmarkDecode(b *testing.B) { benchmarkDecode(b, "", order) }

func benchmarkDecode(b *testing.B, options string, order func(id, customer, product int, status string, cents int) []byte) {
	input := plugintest.Spout(b, Spout, someTopic+"fields: {product: string, status: string, cents: int}\n"+options).(opaqueSpout).input
	for _, perBatch := range []int{1, 100, 10_000} {
		b.Run(fmt.Sprint(perBatch, " a batch"), func(b *testing.B) {
			a, random := &kmsg.FetchResponseTopicPartition{}, rand.New(rand.NewPCG(1, 2))
			for first := 0; first < 50_000; first += perBatch {
				records := make([]kmsg.Record, perBatch)
				for i := range records {
					records[i] = kmsg.Record{OffsetDelta: int32(i), Value: order(first+i, random.IntN(1e6), random.IntN(1e3), "paid", random.IntN(1e4))}
				}
				a.RecordBatches = appendBatch(a.RecordBatches, kmsg.RecordBatch{FirstOffset: int64(first), LastOffsetDelta: int32(perBatch - 1)}, records...)
			}
			var rows rowCounter
			for b.Loop() {
				batches, _, err := committedBatches(a, cursor{})
				must(b, err)
				for _, piece := range (&decoding{input: input, background: b.Context()}).pieces(batches) {
					must(b, piece.Decode(&rows))
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(rows), "ns/row")
		})
	}
}
