package kafka

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/zeebo/xxh3"

	"tridentctl/plugins"
)

// markerPartition holds all markers, however many partitions their topic has.
const markerPartition = 0

// marker says which delivery came last. It is stored as JSON: in the marker topic, by
// the transaction that holds the delivery's messages, and in the store as the receipt.
type marker struct {
	destination
	Store    string `json:"store"`
	Sink     string `json:"sink"`
	Delivery uint64 `json:"delivery"`
	// Checksum tells apart the deliveries that two copies of a store make under one number.
	Checksum string `json:"checksum"`
	// Left counts the delivery's last messages that are still to come.
	Left int `json:"left,omitempty"`
}

// destination is where a marker's delivery went. With any other, a sink starts afresh.
type destination struct {
	TransactionalID string `json:"transactional_id"`
	Topic           string `json:"topic"`
	TopicID         string `json:"topic_id"`
}

// key leaves out the store, so that a state that was reset finds the marker of the one before.
func (d destination) key() []byte { return []byte(d.Topic + ":" + d.TransactionalID) }

func (m marker) encode() []byte {
	text, _ := json.Marshal(m) // strings and numbers always encode
	return text
}

func (m marker) isOfSameDelivery(other marker) bool {
	return m.Delivery == other.Delivery && m.Checksum == other.Checksum
}

// covers reports whether the whole of a delivery has arrived.
func (m marker) covers(delivery uint64) bool {
	return m.Delivery > delivery || m.Delivery == delivery && m.Left == 0
}

func checksum(d plugins.Delivery) string {
	hash := xxh3.New()
	for _, part := range d.Payload {
		_, _ = hash.Write(part)
	}
	return fmt.Sprintf("%016x", hash.Sum64())
}

// markerLog is what the marker topic holds.
type markerLog struct {
	committed map[string][]byte           // the last value of each key
	open      map[int64]map[string][]byte // the same in transactions that have not ended, by producer id
}

func (l markerLog) apply(r *kgo.Record) {
	switch {
	case r.Attrs.IsControl():
		if isCommit(r.Key) {
			maps.Copy(l.committed, l.open[r.ProducerID])
		}
		delete(l.open, r.ProducerID)
	case !r.Attrs.IsTransactional():
		l.committed[string(r.Key)] = r.Value
	case l.open[r.ProducerID] == nil:
		l.open[r.ProducerID] = map[string][]byte{string(r.Key): r.Value}
	default:
		l.open[r.ProducerID][string(r.Key)] = r.Value
	}
}

// readMarkers reads uncommitted records and follows how their transactions ended. A read_committed
// fetch would wait behind the open transaction of any other sink, a dead one's included.
func readMarkers(ctx context.Context, client *kgo.Client, at address) (markerLog, error) {
	log := markerLog{committed: map[string][]byte{}, open: map[int64]map[string][]byte{}}
	starts, err := listOffsets(ctx, client, logStart, at)
	if err != nil {
		return log, err
	}
	ends, err := listOffsets(ctx, client, logEnd, at)
	if err != nil {
		return log, err
	}
	for offset := starts[0]; offset < ends[0]; {
		a, err := fetchOne(ctx, client, readUncommitted, want{at, cursor{offset: offset, epoch: noEpoch}})
		if err != nil {
			return log, fmt.Errorf("%s: %w", at, err)
		}
		read, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{Offset: offset, KeepControlRecords: true}, a, sharedDecompressor, nil)
		if read.Err != nil {
			return log, fmt.Errorf("%s: %w", at, read.Err)
		}
		for _, r := range read.Records {
			log.apply(r)
		}
		if next == offset && a.HighWatermark >= ends[0] {
			break // fetchOne has checked that compaction left nothing more
		}
		offset = next
	}
	return log, nil
}

// isCommit reads the key of a control record: a version, then a type.
func isCommit(key []byte) bool {
	return len(key) >= 4 && kmsg.ControlRecordKeyType(binary.BigEndian.Uint16(key[2:])) == kmsg.ControlRecordKeyTypeCommit
}
