//go:build integration

package redis

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/plugintest"
	"tridentctl/plugins/testserver"
	"tridentctl/plugins/tuple"
)

// requests opens a sink and a state behind a proxy. It returns a write and a lookup of the key 1.
func requests(t *testing.T, server *testserver.Redis, proxy *testserver.Proxy) map[string]func(context.Context) error {
	url := strings.Replace(server.URL(), fmt.Sprint(server.Port), fmt.Sprint(proxy.Port), 1)
	key := &tuple.Chunk{Len: 1, Columns: []*tuple.Vector{{Type: tuple.Int, Ints: []int64{1}}}}
	s := plugintest.Sink(t, sinkType, fmt.Sprintf("{url: %q, key: id, timeout: 1h}", url)).(*sink)
	encode, err := s.Bind(tuple.Schema{{Name: "id", Type: tuple.Int}})
	testserver.Must(t, err)
	payload, err := encode(nil, key, nil)
	testserver.Must(t, err)
	w, err := s.Open(t.Context(), plugins.SinkEnv{})
	testserver.Must(t, err)
	configured, _ := plugintest.Configure(stateType.Options, stateType.Configure, fmt.Sprintf("{url: %q, key: id, fields: {id: int}, timeout: 1h}", url))
	r, err := configured.(plugins.RemoteState).NewReader()
	testserver.Must(t, err)
	t.Cleanup(func() { testserver.Must(t, errors.Join(w.Close(), r.Close())) })
	all := map[string]func(context.Context) error{
		"write": func(ctx context.Context) error {
			_, err := w.Deliver(ctx, plugins.Delivery{Payload: [][]byte{payload}})
			return err
		},
		"lookup": func(ctx context.Context) error {
			_, err := r.Lookup(ctx, key)
			return err
		},
	}
	for _, request := range all {
		testserver.Must(t, request(t.Context()))
	}
	return all
}

func TestARetryReachesTheNewPrimary(t *testing.T) {
	old, oldClient := start(t)
	promoted, client := start(t)
	proxy := testserver.StartProxy(t, old.Port)
	all := requests(t, old, proxy)
	// Lacking the password, the old primary stays a replica that is out of date.
	testserver.Must(t, oldClient.ConfigSet(t.Context(), "replica-serve-stale-data", "no").Err())
	testserver.Must(t, oldClient.Do(t.Context(), "REPLICAOF", "127.0.0.1", promoted.Port).Err())
	proxy.Point(promoted.Port)
	for name, request := range all {
		if err := request(t.Context()); !plugins.IsTemporary(err) {
			t.Errorf("the first %s gave %v", name, err)
		}
		testserver.Must(t, request(t.Context()))
	}
	wantHashes(t, client, "", map[string]string{"1": "[id:1]"})
}

func TestAFailoverJustBeforeExecIsRetried(t *testing.T) {
	server, admin := start(t)
	connection := admin.Conn()
	testserver.Must(t, errors.Join(connection.Do(t.Context(), "MULTI").Err(), connection.Do(t.Context(), "DEL", "a").Err(),
		admin.Do(t.Context(), "REPLICAOF", "127.0.0.1", server.Port).Err()))
	if err := new(client).explain(connection.Do(t.Context(), "EXEC").Err()); !plugins.IsTemporary(err) {
		t.Errorf("got %v", err)
	}
}

func TestAStopDoesNotWaitForASilentServer(t *testing.T) {
	server, _ := start(t)
	for _, name := range []string{"write", "lookup"} {
		proxy := testserver.StartProxy(t, server.Port)
		request := requests(t, server, proxy)[name]
		proxy.Silence()
		ctx, stop := context.WithCancel(t.Context())
		go func() {
			<-proxy.Dropped()
			stop()
		}()
		if err := request(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("the %s gave %v", name, err)
		}
	}
}
