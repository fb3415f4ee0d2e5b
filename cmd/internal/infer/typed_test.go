package infer

import (
	"os"
	"strings"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
)

func TestParquetSchemasGiveTheFields(t *testing.T) {
	file, err := os.ReadFile("../../../plugins/format/parquet/testdata/plain.parquet")
	if err != nil {
		t.Fatal(err)
	}
	const want = "format=parquet id: int small: int unsigned: int flag: bool single: float double: float name: string raw: bytes " +
		"price: {type: decimal, scale: 2} wide: {type: decimal, scale: 4} day: time ms: time us: time ns: time " +
		"user_city: {type: string, from: user.city} items: list tags: json"
	if layout, notes := describe(t, "a.bin", string(file)); layout != want || notes != "" {
		t.Errorf("got %s %s\nwant %s", layout, notes, want)
	}
	if _, notes := describe(t, "a.parquet", string(file[:100])); !strings.Contains(notes, "no Parquet footer") {
		t.Errorf("got %s", notes)
	}
}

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
