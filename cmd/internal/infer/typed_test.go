package infer

import (
	"strings"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
)

func TestAvroSchemasGiveTheFields(t *testing.T) {
	for schema, want := range map[string]string{
		`"long"`: `format=avro column_1: {type: int, from: "$"}`,
		`{"type":"record","name":"R","fields":[{"name":"orderId","type":["null","long"]},{"name":"either","type":["int","string"]},
			{"name":"total","type":{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}},{"name":"tags","type":{"type":"array","items":"string"}},
			{"name":"to","type":["null",{"type":"record","name":"A","fields":[{"name":"on","type":{"type":"int","logicalType":"date"}}]}]}]}`: `format=avro ` +
			`orderId: int either: json total: {type: decimal, scale: 2} tags: list to_on: {type: time, from: to.on}`,
	} {
		var file strings.Builder
		w, err := ocf.NewWriter(&file, avro.MustParse(schema))
		if err != nil || w.Close() != nil {
			t.Fatal(err)
		}
		if layout, notes := describe(t, "a.bin", file.String()); layout != want || notes != "" {
			t.Errorf("got %s %s\nwant %s", layout, notes, want)
		}
		if _, notes := describe(t, "a.avro", file.String()[:20]); !strings.Contains(notes, "cut short") {
			t.Errorf("got %s", notes)
		}
	}
}
