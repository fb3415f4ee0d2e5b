//go:build integration

package kafka

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins/testserver"
)

const confluentTopology = `
on_error: skip
x-kafka: &kafka {type: kafka, brokers: %q, %s}
x-fields: &fields
  {id: int, total: {type: decimal, scale: 2}, at: time, to: json, tags: list, origin: {meta: header.origin}}
x-out: &out {<<: *kafka, headers: {next: id + 1, absent: nil}}
spouts:
  avro: {<<: *kafka, format: avro, topics: %[4]s, fields: *fields, group: %[4]s}
  protobuf: {<<: *kafka, format: protobuf, topics: %[5]s, fields: *fields}
  json: {<<: *kafka, topics: %[6]s, fields: *fields}
sinks:
  file: {type: file, path: out.jsonl}
  avro_out: {<<: *out, format: avro, topic: %[7]s}
  protobuf_out: {<<: *out, format: protobuf, topic: %[8]s, schema: %[3]q, message: Order}
  generated_out: {<<: *out, format: protobuf, topic: %[9]s}
streams:
  all: {merge: [avro, protobuf, json], operations: [sink: file]}
  back:
    from: protobuf
    operations: [project: [id, total, at, to, tags], sink: avro_out, sink: protobuf_out, sink: generated_out]
`

// testConfluent has Confluent's Python serializers and ours read each other's messages.
func testConfluent(t *testing.T, server *testserver.Kafka) {
	python := testserver.Python(t, "confluent-kafka[avro,json,protobuf]==2.16.2", "grpcio-tools==1.86.1")
	registry := newRegistry(t)
	schema, err := filepath.Abs("testdata/order.proto")
	must(t, err)
	var topics []string
	arguments := []any{server.Address, registry.option(), schema}
	for range 6 {
		name := newTopic(t, server.Address).create(1).name
		topics, arguments = append(topics, name), append(arguments, name)
	}
	script := func(action string, topics []string) []string {
		var stderr strings.Builder
		command := exec.Command(python, append([]string{"-X", "utf8", "testdata/orders.py", action, server.Address, registry.URL()}, topics...)...)
		command.Stderr = &stderr
		output, err := command.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s", action, err, &stderr)
		}
		return strings.Split(strings.TrimSpace(string(output)), "\n")
	}

	script("write", topics[:3])
	job := testserver.NewJob(t, fmt.Sprintf(confluentTopology, arguments...))
	registry.answerWith(http.StatusServiceUnavailable)
	run := job.Start(drain...)
	run.AwaitOutput("503 Service Unavailable")
	registry.ClearInterceptors()
	if err := run.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, run.Output())
	}
	text, err := os.ReadFile(filepath.Join(job.Dir, "out.jsonl"))
	must(t, err)
	const order = `{"id":2,"total":-1.25,"at":"2026-01-02T03:04:05.006Z","to":{"city":"Zürich"},"tags":["a","b"],"origin":"python"}`
	expect(t, slices.Sorted(strings.FieldsSeq(string(text))), `{"id":1,"total":null,"at":null,"to":null,"tags":null,"origin":"python"}`, order, order, order)
	if offset := (&topic{t, server.Address, topics[0]}).groupOffset(topics[0]); offset != 2 {
		t.Errorf("the group is at %d", offset)
	}

	const headers, at = ` [('next', b'3')]`, `at { seconds: 1767323045 nanos: 6000000 }`
	expect(t, script("read", topics[3:]),
		`{"id": 2, "total": "-1.25", "at": "2026-01-02 03:04:05.006000+00:00", "to": "{\"city\":\"Zürich\"}", "tags": ["\"a\"", "\"b\""]}`+headers,
		`id: 2 total { value: "\203" scale: 2 } `+at+` to { city: "Zürich" } tags: "a" tags: "b"`+headers,
		`id: 2 total: "-1.25" `+at+` to: "{\"city\":\"Zürich\"}" tags: "[\"a\",\"b\"]"`+headers)
}
