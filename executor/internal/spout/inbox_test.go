package spout

import (
	"testing"

	"tridentctl/plugins"
)

func TestTheInboxIsBounded(t *testing.T) {
	b := newInbox(3*messageOverhead, func() {})
	for want := range 5 {
		if got := b.Offer(plugins.Message{}); got != (want < 3) {
			t.Errorf("offer %d: %v", want, got)
		}
	}
	if taken, more := b.take(plugins.Limit{Bytes: 2 * messageOverhead}); len(taken) != 2 || !more || !b.Offer(plugins.Message{}) {
		t.Errorf("took %d, more %v, or there is no room now", len(taken), more)
	}
}
