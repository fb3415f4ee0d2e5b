package kafka

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tridentctl/executor"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// cuttingListener closes a connection in the middle of an answer, if isDue says so.
type cuttingListener struct {
	net.Listener
	isDue func() bool
}

func (l cuttingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return cuttingConn{conn, l.isDue}, err
}

type cuttingConn struct {
	net.Conn
	isDue func() bool
}

func (c cuttingConn) Write(answer []byte) (int, error) {
	if !c.isDue() {
		return c.Conn.Write(answer)
	}
	n, _ := c.Conn.Write(answer[:len(answer)/2])
	return n, errors.Join(net.ErrClosed, c.Close())
}

// Each gives a broker that hangs up on the requests for which isDue says so.
var hangUps = map[string]func(t *testing.T, isDue func() bool) *kfake.Cluster{
	"before": func(t *testing.T, isDue func() bool) *kfake.Cluster {
		fake := newFake(t, kfake.NumBrokers(1))
		fake.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
			fake.KeepControl()
			return nil, net.ErrClosed, isDue()
		})
		return fake
	},
	"after": func(t *testing.T, isDue func() bool) *kfake.Cluster {
		return newFake(t, kfake.NumBrokers(1), kfake.ListenFn(func(network, address string) (net.Listener, error) {
			listener, err := net.Listen(network, address)
			return cuttingListener{listener, isDue}, err
		}))
	},
}

func TestNoHangUpAtAnyRequestLosesOrRepeatsARecord(t *testing.T) {
	t.Parallel()
	const atOnce = 8 // since a trial mostly waits
	var trials sync.WaitGroup
	for name, newBroker := range hangUps {
		for first := range int64(atOnce) {
			trials.Go(func() {
				for request, wasReached := first+1, true; wasReached; request += atOnce {
					wasReached = false
					t.Run(fmt.Sprint(name, " ", request), func(t *testing.T) {
						var left atomic.Int64
						broker := newBroker(t, func() bool { return left.Add(-1) == 0 }).ListenAddrs()[0]
						from, to := newTopic(t, broker).create(2), newTopic(t, broker).create(1)
						from.produce(0, "a", "b")
						from.begin("aborted")(kgo.TryAbort)
						from.produce(1, "c")
						left.Store(request)
						drainInto(t, from, to)
						wasReached = left.Swap(0) <= 0
						expect(t, slices.Sorted(slices.Values(to.contents())), "a", "b", "c")
					})
				}
			})
		}
	}
	trials.Wait()
}

func drainInto(t *testing.T, from, to *topic) {
	plan, diagnostics := topology.Load("t.yaml", fmt.Appendf(nil, `
on_error: skip
spouts: {in: {type: kafka, brokers: %[1]q, topics: %s, batch_size: 1}}
sinks: {out: {type: kafka, brokers: %[1]q, topic: %[3]s, format: lines}}
streams: {copy: {from: in, operations: [sink: out]}}
`, from.broker, from.name, to.name), topology.Options{Registry: plugins.NewRegistry(All()...), ToRun: true})
	if plan == nil {
		t.Fatal(diagnostics)
	}
	engine, err := executor.Open(t.Context(), plan, executor.Options{StateDir: t.TempDir(), Drain: true})
	must(t, err)
	must(t, errors.Join(engine.Run(t.Context()), engine.Close()))
}
