package kafka

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestADeliveryTooSlowForOneTransaction(t *testing.T) {
	fake, tp := fakeTopic(t, 1)
	// A request with more than 100 records gets no answer.
	fake.ControlKey(kmsg.Produce.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		for _, topic := range r.(*kmsg.ProduceRequest).Topics {
			var batch kmsg.RecordBatch
			if batch.ReadFrom(topic.Partitions[0].Records) == nil && batch.NumRecords > 100 {
				return nil, nil, true
			}
		}
		return nil, nil, false
	})
	c, messages := tp.sinkDriver(), numbered("m", 300)
	c.writeTimeout = 500 * time.Millisecond
	c.open("").enqueue(messages...).deliver()
	expect(t, tp.contents(), messages...)
	if !c.log.has("going on in transactions of") {
		t.Error("there was no warning")
	}
}
