package flink

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/timefmt"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/expr"
)

// loginModules is where flink-sql-connector-kafka keeps Kafka's own.
const loginModules = "org.apache.flink.kafka.shaded.org.apache.kafka.common.security."

// splitList reads a list as the kafka plugin does: an item may hold several with commas, and a repeated one counts once.
func splitList(list config.Value) []string {
	var items []string
	for item := range strings.SplitSeq(strings.Join(list.Texts(), ","), ",") {
		item = strings.TrimSpace(item)
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

// brokerAddresses adds the default port, since Java's client has none.
func brokerAddresses(def config.Value) []string {
	addresses := splitList(def.Get("brokers"))
	for i, address := range addresses {
		if !strings.Contains(address, ":") {
			addresses[i] += ":9092"
		}
	}
	return addresses
}

// noteGaps says where Flink will not do as `on_gap` asks. Its KafkaSourceBuilder overwrites
// auto.offset.reset, so that after a gap the source goes to where the startup mode points.
func noteGaps(def config.Value) {
	note := config.Diagnostic{Severity: config.Note, Rule: "flink"}
	switch {
	case def.Get("start").Text() == "latest":
		note.Message = "on Flink, a gap makes `start: latest` pass over all that the partition holds, whatever `on_gap` says"
		note.Hint = "keep the topic's retention longer than any outage of the job"
		def.Get("start").Report(note)
	case def.Get("on_gap").Text() == "fail":
		note.Message = "on Flink, records that retention deletes before they are read are skipped, in spite of `on_gap: fail`"
		note.Hint = "keep the topic's retention longer than any outage of the job; `on_gap: skip` accepts the risk"
		def.Get("topics").Report(note)
	}
}

func (w *writer) connectToKafka(t *table, def config.Value) {
	t.set("properties.bootstrap.servers", strings.Join(brokerAddresses(def), ","))
	tls, sasl, protocol := def.Get("tls"), def.Get("sasl"), "PLAINTEXT"
	if tls.IsMap() || tls.Bool() {
		protocol = "SSL"
	}
	if cert := tls.Get("cert"); cert.IsSet() {
		if cert.Path() != tls.Get("key").Path() {
			refuse(tls.Get("key"), "put the key, as PKCS #8, and the certificate in one file, and give it as both", "Flink reads a certificate and its key from one file")
		}
		t.set("properties.ssl.keystore.type", "PEM")
		t.set("properties.ssl.keystore.location", absolute(cert.Path()))
	}
	if ca := tls.Get("ca"); ca.IsSet() {
		t.set("properties.ssl.truststore.type", "PEM")
		t.set("properties.ssl.truststore.location", absolute(ca.Path()))
	}
	if mechanism := sasl.Get("mechanism"); mechanism.Text() == "oauthbearer" {
		refuse(mechanism, "use plain or SCRAM, and change the login in the exported job", "oauthbearer is not translated to Flink")
	}
	if sasl.IsSet() {
		protocol = "SASL_" + protocol
		mechanism, module := strings.ToUpper(sasl.Get("mechanism").Text()), "scram.ScramLoginModule"
		if mechanism == "PLAIN" {
			module = "plain.PlainLoginModule"
		}
		escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace
		t.set("properties.sasl.mechanism", mechanism)
		w.setSecret(t, "properties.sasl.jaas.config", sasl.Get("password").Text(), func(password string) string {
			return fmt.Sprintf(`%s required username="%s" password="%s";`, loginModules+module, escape(sasl.Get("username").Text()), escape(password))
		})
	}
	if protocol != "PLAINTEXT" {
		t.set("properties.security.protocol", protocol)
	}
}

func (o *operation) kafkaSpout(spout *topology.Spout, def config.Value) *input {
	in := o.newInput(def, o.node.Schema, "value.")
	in.set("connector", "kafka")
	in.set("topic", strings.Join(splitList(def.Get("topics")), ";"))
	o.connectToKafka(in.table, def)
	in.set("properties.isolation.level", "read_committed")
	in.startAt(def.Get("start").Text())
	in.place = text("topic " + strings.Join(splitList(def.Get("topics")), ", "))
	if group := def.Get("group"); group.IsSet() {
		in.set("properties.group.id", group.Text())
	}
	noteGaps(def)
	if w := spout.Watermark; w != nil && w.Idle > 0 {
		warn(def.Get("watermark").Get("idle"), "", "on Flink, the watermark stands still while all partitions are idle")
		in.set("scan.watermark.idle-timeout", fmt.Sprintf("%dms", max(w.Idle.Milliseconds(), 1)))
	}
	if w := spout.Watermark; w != nil && w.Idle == 0 && o.parallelism > 1 {
		in.note = fmt.Sprintf("A task without a partition holds back Flink's watermark, so a topic needs %d partitions or more, or else the watermark needs idle", o.parallelism)
	}
	kind := format.InputName(def, "")
	switch kind {
	case "avro":
		o.readAvroMessages(in)
	case "csv", "tsv":
		in.readCells(in.plainLayout(kind))
	default:
		in.readAs(kind)
	}
	if kind == "jsonl" {
		refuseKey(def, "registry", "use plain jsonl, or avro", "Flink cannot take a registry's frame off JSON")
	}
	metadata := map[string]string{}
	for i := range in.schema {
		meta := in.field(i).Get("meta").Text()
		if meta == "" {
			continue
		}
		if in.schema[i].Type == tuple.Bytes {
			refuse(in.field(i), "read it as a string", "a field of type bytes has no translation")
		}
		if metadata[meta] == "" {
			metadata[meta] = in.kafkaMetadata(meta)
		}
		in.values[i] = metadata[meta]
	}
	return in
}

func (in *input) startAt(start string) {
	iso, _ := timefmt.New("", "") // the default format is valid
	ns, err := iso.Parse([]byte(start))
	if err != nil {
		in.set("scan.startup.mode", start+"-offset")
		return
	}
	in.set("scan.startup.mode", "timestamp")
	in.set("scan.startup.timestamp-millis", strconv.FormatInt((ns+999_999)/1e6, 10))
}

// asUTF8 is some bytes as a string. Those that are none make a bad record.
func (in *input) asUTF8(bytes, what string) string {
	s := "DECODE(" + bytes + ", 'UTF-8')"
	in.reject("ENCODE("+s+", 'UTF-8') <> "+bytes, text(what+" is not valid UTF-8"))
	return s
}

func (in *input) kafkaMetadata(meta string) string {
	if header, isHeader := strings.CutPrefix(meta, "header."); isHeader {
		if in.headers == "" {
			in.headers = in.column("message_headers", "MAP<STRING, BYTES> METADATA FROM 'headers'")
		}
		return in.asUTF8(in.headers+"["+text(header)+"]", "header "+header)
	}
	switch meta {
	case "key":
		key := in.column("message_key", "BYTES")
		setKey(in.table, key)
		return in.asUTF8(key, "the key")
	case "time":
		return cast(in.column("message_time", "TIMESTAMP_LTZ(3) METADATA FROM 'timestamp'"), sqlTypes[tuple.Time])
	case "topic":
		return in.column("message_topic", "STRING METADATA FROM 'topic'")
	default:
		return in.column("message_"+meta, "BIGINT METADATA FROM "+text(meta))
	}
}

// setKey makes a column, whose name needs no escape, the message's key and no part of its value.
func setKey(t *table, column string) {
	t.set("key.format", "raw")
	t.set("key.fields", strings.Trim(column, "`"))
	t.set("value.fields-include", "EXCEPT_KEY")
}

func (o *operation) kafkaSink(t *table, step *topology.Write, def config.Value) []string {
	topic, connector := def.Get("topic").Text(), "kafka"
	if o.in.updating {
		connector = "upsert-kafka"
	}
	t.set("connector", connector)
	t.set("topic", topic)
	o.connectToKafka(t, def)
	t.set("sink.delivery-guarantee", "exactly-once")
	t.set("sink.transactional-id-prefix", cmp.Or(def.Get("transactional_id").Text(), "tridentctl/"+topic+"/"+step.Sink.Name)+"/flink")
	t.set("properties.transaction.timeout.ms", "900000") // the most that a broker allows by default
	values := o.encode(t, def, format.OutputName(def, ""), "value.")
	if headers := def.Get("headers").Entries(); len(headers) > 0 {
		t.columns = append(t.columns, namesOf(o.node.Schema).fresh("message_headers")+" MAP<STRING, BYTES> METADATA FROM 'headers'")
		values = append(values, o.messageHeaders(headers))
	}

	key := pick(o.in.columns, step.Key)
	for _, c := range key {
		if c.typ == tuple.Float || c.typ.IsList() || c.typ.IsDecimal() && (len(key) > 1 || o.in.updating) {
			refuse(def.Get("key"), "use a string or an int", "Flink would spell a key that is a %s differently", c.typ)
		}
	}
	switch {
	case len(key) == 0:
	case o.in.updating:
		o.upsertKey(t, step, def)
	default:
		column := namesOf(o.node.Schema).fresh("message_key")
		t.columns, values = append(t.columns, column+" STRING"), append(values, messageKey(key))
		setKey(t, column)
	}
	return values
}

// messageHeaders leaves out each header whose value is nil.
func (o *operation) messageHeaders(headers []config.Entry) string {
	var names, values []string
	for _, header := range headers {
		program, err := expr.Compile(header.Value.Text(), o.node.Schema)
		if err != nil {
			return "" // the sink has reported it
		}
		c := o.in.evaluate(program, header.Value)
		if c.typ == tuple.Float || c.typ.IsList() {
			refuse(header.Value, "use a string or an int", "Flink would spell a header that is a %s differently", c.typ)
		}
		names = append(names, "CASE WHEN "+c.sql+" IS NOT NULL THEN "+cast(text(header.Key.Text()), "STRING")+" END")
		values = append(values, cast(c.asText(), "BYTES"))
	}
	return fmt.Sprintf("MAP_FROM_ARRAYS(ARRAY_REMOVE(ARRAY[%s], CAST(NULL AS STRING)), ARRAY_REMOVE(ARRAY[%s], CAST(NULL AS BYTES)))",
		strings.Join(names, ", "), strings.Join(values, ", "))
}

// upsertKey writes the key's own column. From a computed one, Flink would send a tombstone before each update.
func (o *operation) upsertKey(t *table, step *topology.Write, def config.Value) {
	if len(step.Key) > 1 {
		refuse(def.Get("key"), `before group_by, join them into one field, as in each: {id: a + "/" + b}`, "on Flink, the key of a state's messages must be one field")
	}
	if format.OutputName(def, "") != "jsonl" {
		refuse(def.Get("format"), "remove it", "on Flink, a state's messages are jsonl")
	}
	t.columns = append(t.columns, "PRIMARY KEY ("+name(o.node.Schema[step.Key[0]].Name)+") NOT ENFORCED")
	// The planner loses track of a key that is constant. In this buffer the update then replaces the tombstone.
	t.set("sink.buffer-flush.interval", "1s")
	t.set("sink.buffer-flush.max-rows", strconv.Itoa(math.MaxInt32))
	if _, typ := o.in.columns[step.Key[0]].written(); typ == "STRING" {
		t.set("key.format", "raw")
	} else {
		t.set("key.format", "csv")
	}
}

// messageKey spells one field as plain text, and several as a JSON array.
func messageKey(key []column) string {
	if len(key) == 1 {
		return key[0].asText()
	}
	var values []string
	for _, c := range key {
		value, _ := c.written()
		values = append(values, value)
	}
	return "JSON_ARRAY(" + strings.Join(values, ", ") + " NULL ON NULL)"
}
