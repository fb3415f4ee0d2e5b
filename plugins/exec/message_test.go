package exec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"tridentctl/plugins/tuple"
)

func readAll(r io.Reader) (messages []*message, err error) {
	for reader := newMessageReader(r); ; {
		m, err := reader.next()
		if err != nil {
			return messages, err
		}
		messages = append(messages, m)
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestLongMessages(t *testing.T) {
	// The reader's buffer ends at each place near the end of the message.
	for length := 64<<10 - 35; length < 64<<10-15; length++ {
		text := strings.Repeat("x", length) + "end"
		messages, err := readAll(strings.NewReader(fmt.Sprintf(`{"command":"log","msg":%q}`+messageEnd, text)))
		if len(messages) != 1 || messages[0].Text != text {
			t.Fatalf("length %d: %d messages, %v", length, len(messages), err)
		}
	}
	_, err := readAll(io.MultiReader(strings.NewReader("{"), endless('x')))
	wantError(t, err, "limit of 64MiB")
}

func FuzzMessages(f *testing.F) {
	f.Add([]byte("{\"pid\":1}\r\nend\r\n\n{\"command\":\"emit\",\n\"anchors\":\"1\",\"tuple\":[\"\\ud83d\",1.0,[null],{},0]}\nend"))
	f.Add([]byte("{\"command\":\"emit\",\"tuple\":[null,\"2\",null,3,\"2024-01-01\"]}\nend\n{"))
	plugin, _ := configure(nil, "command: x, output: {s: string, i: int, l: list, j: json, t: time}")
	f.Fuzz(func(t *testing.T, output []byte) {
		whole, _ := readAll(bytes.NewReader(output))
		if trickled, _ := readAll(iotest.OneByteReader(bytes.NewReader(output))); !reflect.DeepEqual(whole, trickled) {
			t.Fatal("the messages depend on how they arrive")
		}
		chunk := tuple.NewChunk(plugin.Schema())
		for row, m := range whole {
			_ = plugin.(*function).fields.ParseJSON(m.Tuple, chunk.Columns)
			if text := chunk.FormatArray(nil, row); !json.Valid(text) {
				t.Fatalf("%q gave %s", m.Tuple, text)
			}
		}
	})
}
