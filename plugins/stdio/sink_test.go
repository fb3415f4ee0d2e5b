package stdio

import (
	"errors"
	"io"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/plugintest"
	"tridentctl/plugins/tuple"
)

// deliverTwice sends the tuple {n: 7} in each of two deliveries.
func deliverTwice(t *testing.T, yaml string, stdout io.Writer) error {
	t.Helper()
	sink := plugintest.Sink(t, Sink, yaml).(plugins.StreamSink)
	encode, err := sink.Bind(tuple.Schema{{Name: "n", Type: tuple.Int}})
	if err != nil {
		t.Fatal(err)
	}
	part, err := encode(nil, &tuple.Chunk{Len: 1, Columns: []*tuple.Vector{{Type: tuple.Int, Ints: []int64{7}}}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	writer, err := sink.Open(t.Context(), plugins.SinkEnv{Delivered: 4, Stdout: stdout})
	for number := uint64(5); number <= 6 && err == nil; number++ {
		_, err = writer.Deliver(t.Context(), plugins.Delivery{Number: number, Payload: [][]byte{part}})
	}
	return err
}

func TestSinkPrintsAHeaderOnceARun(t *testing.T) {
	for yaml, want := range map[string]string{
		"{}":                           "{\"n\":7}\n{\"n\":7}\n",
		"format: csv":                  "n\n7\n7\n",
		"{format: csv, header: false}": "7\n7\n",
	} {
		var stdout strings.Builder
		if err := deliverTwice(t, yaml, &stdout); err != nil || stdout.String() != want {
			t.Errorf("%s: got %q, %v; want %q", yaml, stdout.String(), err, want)
		}
	}
}

func TestSinkReportsAFailedWrite(t *testing.T) {
	reader, stdout := io.Pipe()
	_ = reader.Close()
	if err := deliverTwice(t, "{}", stdout); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
