package kafka

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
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

// destination is what a marker speaks of. With any other, a sink starts afresh.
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

// markerSettings keep the topic short, since each start reads it whole.
var markerSettings = map[string]*string{
	"cleanup.policy": new("compact"), "segment.bytes": new("4194304"), "delete.retention.ms": new("600000"),
}

func (s *sink) ensureMarkerTopic(ctx context.Context, client *kgo.Client) (address, error) {
	found, err := locate(ctx, client, s.markerTopic, false)
	if isAny(err, kerr.UnknownTopicOrPartition) {
		const brokersDefault = -1
		_, err = kadm.NewClient(client).CreateTopic(ctx, 1, brokersDefault, markerSettings, s.markerTopic)
		if err != nil && !isAny(err, kerr.TopicAlreadyExists) {
			return address{}, fmt.Errorf("topic %q, for markers, is missing (it needs cleanup.policy=compact) and creating it failed: %w", s.markerTopic, err)
		}
		for try := 1; try <= settlingTries; try++ {
			if found, err = locate(ctx, client, s.markerTopic, false); err == nil || !pause(ctx, backoff(try), nil) {
				break
			}
		}
	}
	if err != nil {
		return address{}, err
	}
	return found[markerPartition], nil
}

// readMarker returns the last committed value under a key, or nil. The key's earlier
// writer must have been fenced.
//
// It reads uncommitted records and follows how their transactions ended. A read_committed
// fetch would wait behind the open transaction of any other sink, a dead one's included.
func readMarker(ctx context.Context, client *kgo.Client, at address, key []byte) ([]byte, error) {
	starts, err := listOffsets(ctx, client, logStart, at)
	if err != nil {
		return nil, err
	}
	ends, err := listOffsets(ctx, client, logEnd, at)
	if err != nil {
		return nil, err
	}
	var committed []byte
	pending := map[int64][]byte{} // by producer
	for offset := starts[0]; offset < ends[0]; {
		a, err := fetchOne(ctx, client, readUncommitted, want{at, cursor{offset: offset, epoch: noEpoch}})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", at, err)
		}
		read, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{Offset: offset, KeepControlRecords: true}, a, sharedDecompressor, nil)
		if read.Err != nil {
			return nil, fmt.Errorf("%s: %w", at, read.Err)
		}
		for _, r := range read.Records {
			switch value, isPending := pending[r.ProducerID]; {
			case r.Attrs.IsControl():
				if delete(pending, r.ProducerID); isPending && isCommit(r.Key) {
					committed = value
				}
			case string(r.Key) != string(key):
			case r.Attrs.IsTransactional():
				pending[r.ProducerID] = r.Value
			default:
				committed = r.Value
			}
		}
		if next == offset && a.HighWatermark >= ends[0] {
			break // compaction left nothing more
		}
		offset = next
	}
	if len(pending) > 0 {
		return nil, fmt.Errorf("%s: %w", at, kerr.ConcurrentTransactions)
	}
	return committed, nil
}

// isCommit reads the key of a control record: a version, then a type.
func isCommit(key []byte) bool {
	return len(key) >= 4 && kmsg.ControlRecordKeyType(binary.BigEndian.Uint16(key[2:])) == kmsg.ControlRecordKeyTypeCommit
}
