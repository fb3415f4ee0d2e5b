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

// watchdog ends work that has stopped moving. The client would try for ever, in silence.
type watchdog struct {
	steps   atomic.Int64 // grows while the work moves
	refused atomic.Pointer[error]
}

// OnBrokerConnect implements kgo.HookBrokerConnect.
func (w *watchdog) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if err != nil {
		w.refused.Store(&err)
	}
}

// guard returns the context for some work, which must be cancelled afterwards.
func (w *watchdog) guard(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	w.refused.Store(nil)
	go func() {
		for seen, since := w.steps.Load(), time.Now(); pause(ctx, refusedTimeout/4, nil); {
			switch steps, refused := w.steps.Load(), w.refused.Load(); {
			case steps != seen:
				seen, since = steps, time.Now()
				w.refused.Store(nil)
			case refused != nil && time.Since(since) >= refusedTimeout:
				cancel(*refused)
			case time.Since(since) >= stallTimeout:
				cancel(fmt.Errorf("no answer in %s", stallTimeout))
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
