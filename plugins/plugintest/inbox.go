package plugintest

import (
	"context"

	"tridentctl/plugins"
)

// Inbox is a plugins.Inbox that a test receives from. Its room is its capacity.
type Inbox chan plugins.Message

// Put implements plugins.Inbox.
func (in Inbox) Put(ctx context.Context, m plugins.Message) error {
	select {
	case in <- m:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Offer implements plugins.Inbox.
func (in Inbox) Offer(m plugins.Message) bool {
	select {
	case in <- m:
		return true
	default:
		return false
	}
}
