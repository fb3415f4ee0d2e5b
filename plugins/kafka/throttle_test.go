//go:build integration

package kafka

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"tridentctl/plugins/testserver"
)

// randomMessages have 1000 bytes each, which snappy cannot shorten.
func randomMessages(count int) []string {
	random, messages := rand.NewChaCha8([32]byte{}), make([]string, count)
	for i := range messages {
		noise := make([]byte, 500)
		_, _ = random.Read(noise)
		messages[i] = fmt.Sprintf("%x", noise)
	}
	return messages
}

func testTieredStorage(t *testing.T, server *testserver.Kafka) {
	tp := newTopic(t, server.Address).create(1, "remote.storage.enable=true", "segment.bytes=1048576", "local.retention.ms=1", "file.delete.delay.ms=1")
	// The quota allows a burst of 2.5 MB.
	messages := randomMessages(6000)
	tp.send(tp.client(kgo.ProducerBatchCompression(kgo.NoCompression())), 0, messages...)
	client := tp.client()
	await(t, "the segments to leave the broker's disk", func() bool {
		time.Sleep(100 * time.Millisecond)
		const earliestLocal = -4
		starts, err := listOffsets(t.Context(), client, bound{timestamp: earliestLocal}, address{topic: tp.name})
		return err == nil && starts[0] >= 4800
	})
	r := tp.reader()
	expect(t, r.open("").all(), messages...)
	t.Log(r.log.text.String()) // has a warning, unless the machine was too slow to use up the quota
}

func testQuotas(t *testing.T, server *testserver.Kafka) {
	tp := newTopic(t, server.Address)
	setQuotas := func(operations ...kadm.AlterClientQuotaOp) {
		altered, err := tp.admin().AlterClientQuotas(t.Context(), []kadm.AlterClientQuotaEntry{
			{Entity: kadm.ClientQuotaEntity{{Type: "client-id", Name: new("tridentctl")}}, Ops: operations},
		})
		must(t, err)
		must(t, altered[0].Err)
	}
	setQuotas(kadm.AlterClientQuotaOp{Key: "producer_byte_rate", Value: 500_000}, kadm.AlterClientQuotaOp{Key: "consumer_byte_rate", Value: 1_500_000})
	defer setQuotas(kadm.AlterClientQuotaOp{Key: "producer_byte_rate", Remove: true}, kadm.AlterClientQuotaOp{Key: "consumer_byte_rate", Remove: true})

	tp.create(2) // A broker that has the topic has the earlier quotas too.
	c, messages := tp.sinkDriver(), randomMessages(5000)
	c.writeTimeout = 3 * time.Second
	c.open("").enqueue(messages...).deliver()
	if !c.log.has("going on in transactions of") {
		t.Error("the delivery was not split")
	}
	expect(t, slices.Sorted(slices.Values(tp.reader().open("").all())), slices.Sorted(slices.Values(messages))...)
}
