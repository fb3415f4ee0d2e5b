package connector

import (
	"fmt"
	"strconv"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/timefmt"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/flink/internal/record"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/script"
	"tridentctl/topology/flink/internal/sql"
)

func (s Sources) kafkaSpout(spout *topology.Spout, def config.Value, schema tuple.Schema) *record.Input {
	in := record.New(def, schema, "value.", s.SkipsBad)
	in.Set("connector", "kafka")
	in.Set("topic", strings.Join(splitList(def.Get("topics")), ";"))
	connectToKafka(in.Table, def)
	in.Set("properties.isolation.level", "read_committed")
	startAt(in.Table, def.Get("start").Text())
	in.Place = sql.Text("topic " + strings.Join(splitList(def.Get("topics")), ", "))
	if group := def.Get("group"); group.IsSet() {
		in.Set("properties.group.id", group.Text())
	}
	noteGaps(def)
	if w := spout.Watermark; w != nil && w.Idle > 0 {
		report.Warn(def.Get("watermark").Get("idle"), "", "on Flink, the watermark stands still while all partitions are idle")
		in.SetDuration("scan.watermark.idle-timeout", w.Idle)
	}
	if w := spout.Watermark; w != nil && w.Idle == 0 && s.Parallelism > 1 {
		in.Note = fmt.Sprintf("A task without a partition holds back Flink's watermark, so a topic needs %d partitions or more, or else the watermark needs idle", s.Parallelism)
	}
	kind := format.InputName(def, "")
	if kind == "avro" {
		s.readAvroMessages(in)
	} else {
		in.ReadAs(kind)
	}
	if kind == "jsonl" {
		report.RefuseKey(def, "registry", "use plain jsonl, or avro", "Flink cannot take a registry's frame off JSON")
	}
	message, metadata := &message{Input: in}, map[string]string{}
	for i := range in.Schema {
		meta := in.Field(i).Get("meta").Text()
		if meta == "" {
			continue
		}
		if in.Schema[i].Type == tuple.Bytes {
			report.Refuse(in.Field(i), "read it as a string", "a field of type bytes has no translation")
		}
		if metadata[meta] == "" {
			metadata[meta] = message.metadata(meta)
		}
		in.Values[i] = metadata[meta]
	}
	return in
}

func startAt(t *script.Table, start string) {
	iso, _ := timefmt.New("", "") // the default format is valid
	ns, err := iso.Parse([]byte(start))
	if err != nil {
		t.Set("scan.startup.mode", start+"-offset")
		return
	}
	t.Set("scan.startup.mode", "timestamp")
	t.Set("scan.startup.timestamp-millis", strconv.FormatInt((ns+999_999)/1e6, 10))
}

// noteGaps says where Flink will not do as `on_gap` asks. Its KafkaSourceBuilder overwrites
// auto.offset.reset, so that after a gap the source goes to where the startup mode points.
func noteGaps(def config.Value) {
	const hint = "keep the topic's retention longer than any outage of the job"
	switch {
	case def.Get("start").Text() == "latest":
		report.Note(def.Get("start"), hint, "on Flink, a gap makes `start: latest` pass over all that the partition holds, whatever `on_gap` says")
	case def.Get("on_gap").Text() == "fail":
		report.Note(def.Get("topics"), hint+"; `on_gap: skip` accepts the risk", "on Flink, records that retention deletes before they are read are skipped, in spite of `on_gap: fail`")
	}
}

// message reads what a Kafka message has beside its value.
type message struct {
	*record.Input
	headers string // their column, once a field needs it
}

// asUTF8 is some bytes as a string. Those that are none make a bad record.
func (in *message) asUTF8(bytes, what string) string {
	s := "DECODE(" + bytes + ", 'UTF-8')"
	in.Reject("ENCODE("+s+", 'UTF-8') <> "+bytes, sql.Text(what+" is not valid UTF-8"))
	return s
}

func (in *message) metadata(meta string) string {
	if header, isHeader := strings.CutPrefix(meta, "header."); isHeader {
		if in.headers == "" {
			in.headers = in.Column("message_headers", "MAP<STRING, BYTES> METADATA FROM 'headers'")
		}
		return in.asUTF8(in.headers+"["+sql.Text(header)+"]", "header "+header)
	}
	switch meta {
	case "key":
		key := in.Column("message_key", "BYTES")
		setKey(in.Table, key)
		return in.asUTF8(key, "the key")
	case "time":
		return sql.Cast(in.Column("message_time", "TIMESTAMP_LTZ(3) METADATA FROM 'timestamp'"), sql.Types[tuple.Time])
	case "topic":
		return in.Column("message_topic", "STRING METADATA FROM 'topic'")
	default:
		return in.Column("message_"+meta, "BIGINT METADATA FROM "+sql.Text(meta))
	}
}
