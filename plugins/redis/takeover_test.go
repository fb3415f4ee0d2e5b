//go:build integration

package redis

import (
	"errors"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/plugintest"
	"tridentctl/plugins/testserver"
	"tridentctl/plugins/tuple"
)

func TestAReplacedRunStopsInTheMiddleOfADelivery(t *testing.T) {
	server, client := start(t)
	sink := plugintest.Sink(t, sinkType, `{url: "`+server.URL()+`", key: [n]}`).(plugins.StreamSink)
	schema := tuple.Schema{{Name: "n", Type: tuple.Int}}
	encode, err := sink.Bind(schema)
	testserver.Must(t, err)
	rows := tuple.NewChunk(schema)
	for ; rows.Len <= pipelineRows; rows.Len++ {
		rows.Columns[0].AppendInt(int64(rows.Len))
	}
	payload, err := encode(nil, rows, nil)
	testserver.Must(t, err)

	errReplaced := errors.New("replaced")
	w, err := sink.Open(t.Context(), plugins.SinkEnv{Confirm: func() error {
		if client.DBSize(t.Context()).Val() > 0 {
			return errReplaced
		}
		return nil
	}})
	testserver.Must(t, err)
	_, err = w.Deliver(t.Context(), plugins.Delivery{Number: 1, Payload: [][]byte{payload}})
	if keys := client.DBSize(t.Context()).Val(); !errors.Is(err, errReplaced) || keys != pipelineRows {
		t.Errorf("it wrote %d keys, and gave %v", keys, err)
	}
	testserver.Must(t, w.Close())
}
