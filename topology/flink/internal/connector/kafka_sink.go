package connector

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/expr"
	"tridentctl/topology/flink/internal/expression"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/script"
	"tridentctl/topology/flink/internal/sql"
)

func (o Output) kafkaSink(t *script.Table, step *topology.Write, def config.Value) []string {
	topic, connector := def.Get("topic").Text(), "kafka"
	if o.Rows.Updating {
		connector = "upsert-kafka"
	}
	t.Set("connector", connector)
	t.Set("topic", topic)
	connectToKafka(t, def)
	t.Set("sink.delivery-guarantee", "exactly-once")
	transactions := cmp.Or(def.Get("transactional_id").Text(), "tridentctl/"+topic+"/"+step.Sink.Name) + "/flink"
	if o.Others > 0 {
		transactions += strconv.Itoa(o.Others + 1)
	}
	t.Set("sink.transactional-id-prefix", transactions)
	t.Set("properties.transaction.timeout.ms", "900000") // the most that a broker allows by default
	values := o.encode(t, def, format.OutputName(def, ""), "value.")
	if headers := def.Get("headers").Entries(); len(headers) > 0 {
		t.Columns = append(t.Columns, sql.NamesOf(o.Schema).Fresh("message_headers")+" MAP<STRING, BYTES> METADATA FROM 'headers'")
		values = append(values, o.messageHeaders(headers))
	}

	key := relation.Pick(o.Rows.Columns, step.Key)
	for _, c := range key {
		if c.Type == tuple.Float || c.Type.IsList() || c.Type.IsDecimal() && (len(key) > 1 || o.Rows.Updating) {
			report.Refuse(def.Get("key"), "use a string or an int", "Flink would spell a key that is a %s differently", c.Type)
		}
	}
	switch {
	case len(key) == 0:
	case o.Rows.Updating:
		o.upsertKey(t, step, def)
	default:
		column := sql.NamesOf(o.Schema).Fresh("message_key")
		t.Columns, values = append(t.Columns, column+" STRING"), append(values, messageKey(key))
		setKey(t, column)
	}
	return values
}

// messageHeaders leaves out each header whose value is nil.
func (o Output) messageHeaders(headers []config.Entry) string {
	var names, values []string
	for _, header := range headers {
		program, err := expr.Compile(header.Value.Text(), o.Schema)
		if err != nil {
			return "" // the sink has reported it
		}
		c := expression.Evaluate(o.Rows, program, header.Value)
		if c.Type == tuple.Float || c.Type.IsList() {
			report.Refuse(header.Value, "use a string or an int", "Flink would spell a header that is a %s differently", c.Type)
		}
		names = append(names, "CASE WHEN "+c.SQL+" IS NOT NULL THEN "+sql.Cast(sql.Text(header.Key.Text()), "STRING")+" END")
		values = append(values, sql.Cast(c.AsText(), "BYTES"))
	}
	return fmt.Sprintf("MAP_FROM_ARRAYS(ARRAY_REMOVE(ARRAY[%s], CAST(NULL AS STRING)), ARRAY_REMOVE(ARRAY[%s], CAST(NULL AS BYTES)))",
		strings.Join(names, ", "), strings.Join(values, ", "))
}

// upsertKey writes the key's own column. From a computed one, Flink would send a tombstone before each update.
func (o Output) upsertKey(t *script.Table, step *topology.Write, def config.Value) {
	if len(step.Key) > 1 {
		report.Refuse(def.Get("key"), `before group_by, join them into one field, as in each: {id: a + "/" + b}`, "on Flink, the key of a state's messages must be one field")
	}
	if format.OutputName(def, "") != "jsonl" {
		report.Refuse(def.Get("format"), "remove it", "on Flink, a state's messages are jsonl")
	}
	t.Columns = append(t.Columns, "PRIMARY KEY ("+sql.Name(o.Schema[step.Key[0]].Name)+") NOT ENFORCED")
	// The planner loses track of a key that is constant. In this buffer the update then replaces the tombstone.
	t.Set("sink.buffer-flush.interval", "1s")
	t.Set("sink.buffer-flush.max-rows", strconv.Itoa(math.MaxInt32))
	if _, typ := o.Rows.Columns[step.Key[0]].Written(); typ == "STRING" {
		t.Set("key.format", "raw")
	} else {
		t.Set("key.format", "csv")
	}
}

// messageKey spells one field as plain text, and several as a JSON array.
func messageKey(key []relation.Column) string {
	if len(key) == 1 {
		return key[0].AsText()
	}
	var values []string
	for _, c := range key {
		value, _ := c.Written()
		values = append(values, value)
	}
	return "JSON_ARRAY(" + strings.Join(values, ", ") + " NULL ON NULL)"
}
