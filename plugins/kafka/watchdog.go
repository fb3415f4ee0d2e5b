package kafka

import (
	"context"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	stallTimeout = 15 * time.Second
	// refusedTimeout applies once a broker cannot be dialled, and leaves time for another to take over.
	refusedTimeout = 2 * time.Second
)

var errStalled = fmt.Errorf("no answer in %s", stallTimeout)

// watchdog ends work that has stopped moving. The client would try for ever, in silence.
type watchdog struct {
	steps          atomic.Int64 // grows while the work moves
	refused        atomic.Pointer[error]
	throttledUntil atomic.Int64 // in Unix nanoseconds
}

// OnBrokerConnect implements kgo.HookBrokerConnect.
func (w *watchdog) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if err != nil {
		w.refused.Store(&err)
	}
}

// OnBrokerThrottle implements kgo.HookBrokerThrottle. A broker whose quota is
// used up answers at once, and then reads nothing more from the client for a time.
func (w *watchdog) OnBrokerThrottle(_ kgo.BrokerMetadata, length time.Duration, _ bool) {
	if length > w.throttleLeft() {
		w.throttledUntil.Store(time.Now().Add(length).UnixNano())
	}
}

func (w *watchdog) throttleLeft() time.Duration {
	return max(time.Until(time.Unix(0, w.throttledUntil.Load())), 0)
}

func (w *watchdog) isThrottled() bool { return w.throttleLeft() > 0 }

// wasThrottledLately looks back further than the 11 s over which a broker measures a quota by default.
func (w *watchdog) wasThrottledLately() bool {
	return time.Since(time.Unix(0, w.throttledUntil.Load())) < time.Minute
}

// guard returns the context for some work, which must be cancelled afterwards.
func (w *watchdog) guard(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	w.refused.Store(nil)
	go func() {
		for seen, since := w.steps.Load(), time.Now(); pause(ctx, refusedTimeout/4, nil); {
			switch steps, refused := w.steps.Load(), w.refused.Load(); {
			case steps != seen || w.isThrottled():
				seen, since = steps, time.Now()
				w.refused.Store(nil)
			case refused != nil && time.Since(since) >= refusedTimeout:
				cancel(*refused)
			case time.Since(since) >= stallTimeout:
				cancel(errStalled)
			}
		}
	}()
	return ctx, cancel
}

// causeOf prefers the reason why a context ended to the error that this led to.
func causeOf(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
