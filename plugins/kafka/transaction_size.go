package kafka

import (
	"fmt"
	"time"
)

// slowWriteError says that the brokers took a transaction's messages too slowly for it to be sure of committing.
type slowWriteError struct {
	topic       string
	written     int // bytes
	in          time.Duration
	isThrottled bool
}

func (e *slowWriteError) Error() string {
	cause := "as over a slow link"
	if e.isThrottled {
		cause = "because a quota throttles the producer"
	}
	return fmt.Sprintf("topic %q took only %d bytes in %s, %s", e.topic, e.written, e.in, cause)
}

// transactionSizer keeps transactions small enough to end before they time out.
type transactionSizer struct {
	limit int // in bytes; 0 until a transaction has been too slow
}

// fit returns the first messages that are within the limit, at least one.
func (s *transactionSizer) fit(messages []message) []message {
	if s.limit == 0 {
		return messages
	}
	size := 0
	for i, m := range messages {
		size += m.size()
		if size > s.limit {
			return messages[:max(i, 1)]
		}
	}
	return messages
}

// timedOut lowers the limit to a part of what was written in time, since a quota allows a burst at first.
func (s *transactionSizer) timedOut(messages []message, written int) {
	size := sizeOf(messages)
	if size > 0 {
		s.limit = max(min(written/3, size/2), size/16, 1)
	}
}

// committed raises the limit again after a quick transaction.
func (s *transactionSizer) committed(messages []message, wasQuick bool) {
	if s.limit > 0 && wasQuick {
		s.limit = max(s.limit, 2*sizeOf(messages))
	}
}

func sizeOf(messages []message) int {
	size := 0
	for _, m := range messages {
		size += m.size()
	}
	return size
}
