package kafka

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/tuple"
)

// Sink is the sink type `kafka`.
var Sink = plugins.SinkType{
	Declaration: plugins.Declaration{
		Name: "kafka",
		Doc:  "Writes each tuple to a Kafka topic as one message, exactly once for read_committed consumers.",
		Options: slices.Concat(connectionOptions, []config.Field{
			{Name: "topic", Shape: config.String, Required: true, Doc: "The topic to write."},
			{Name: "key", Shape: config.ListOf(config.String),
				Doc: "The fields that make a message's key: one as plain text, several as a JSON array."},
			{Name: "headers", Shape: config.MapOf(config.Expression), Doc: "The name and the value of each header. One that is nil is left out."},
			{Name: "transactional_id", Shape: config.String,
				Doc: "The sink's name in Kafka, for its transactions and its marker. The default is tridentctl/TOPIC/SINK."},
			{Name: "marker_topic", Shape: config.String, Default: "tridentctl-markers",
				Doc: "The compacted topic that tells which delivery came last. It is created if absent."},
		}, format.MessageOutputOptions),
	},
	Configure: configureSink,
}

type sink struct {
	cluster         *cluster
	topic           string
	markerTopic     string
	transactionalID string // empty for the default
	key             []string
	headerNames     []string
	headerValues    []config.Value
	output          format.MessageOutput
	writeTimeout    time.Duration // for the messages of one transaction
}

func configureSink(def config.Value) plugins.Sink {
	s := &sink{
		cluster: readCluster(def), topic: def.Get("topic").Text(), markerTopic: def.Get("marker_topic").Text(),
		transactionalID: def.Get("transactional_id").Text(), key: def.Get("key").Texts(), output: format.NewMessageOutput(def),
		writeTimeout: transactionTimeout / 3,
	}
	for _, header := range def.Get("headers").Entries() {
		s.headerNames, s.headerValues = append(s.headerNames, header.Key.Text()), append(s.headerValues, header.Value)
	}
	for _, key := range []string{"topic", "marker_topic"} {
		if v := def.Get(key); v.IsSet() && v.IsValid() {
			checkTopic(v, v.Text())
		}
	}
	if topic := def.Get("topic"); topic.IsValid() && s.topic == s.markerTopic {
		topic.Errorf("`topic` and `marker_topic` must differ")
	}
	return s
}

func (s *sink) nameInKafka(name string) string {
	return cmp.Or(s.transactionalID, fmt.Sprintf("tridentctl/%s/%s", s.topic, name))
}

// Expressions implements plugins.ComputingSink.
func (s *sink) Expressions() []config.Value { return s.headerValues }

var errNilKey = errors.New("the key is nil, so there is nothing to delete")

func (s *sink) Bind(schema tuple.Schema) (plugins.Encoder, error) {
	binding, err := s.output.BindSchema(schema)
	if err != nil {
		return nil, err
	}
	var prefix []byte
	if binding.Schema != nil {
		stored, _ := json.Marshal(binding.Schema) // it holds only strings
		prefix = endItem(append(startItem(binary.BigEndian.AppendUint32(nil, schemaMark)), stored...), 4)
	}
	key, err := s.bindKey(schema)
	return func(dst []byte, tuples *tuple.Chunk, reject func(int, error) error) ([]byte, error) {
		fields, empty := &tuple.Chunk{Len: tuples.Len, Columns: tuples.Columns[:len(schema)]}, len(dst)
		for row := range tuples.Len {
			start := len(dst)
			if start == empty {
				dst = append(dst, prefix...)
			}
			dst = key.append(s.appendHeaders(dst, tuples, row), tuples, row)
			longer, cause := binding.Encode(startItem(dst), fields, row)
			if cause == nil {
				dst = endItem(longer, len(dst))
				continue
			}
			dst = dst[:start]
			if err := reject(row, cause); err != nil {
				return dst, err
			}
		}
		return dst, nil
	}, err
}

// BindDeletions writes tombstones.
func (s *sink) BindDeletions(schema tuple.Schema) (plugins.Encoder, error) {
	key, err := s.bindKey(schema)
	return func(dst []byte, tuples *tuple.Chunk, reject func(int, error) error) ([]byte, error) {
		for row := range tuples.Len {
			if !key.isNull(tuples, row) {
				dst = binary.BigEndian.AppendUint32(key.append(s.appendHeaders(dst, tuples, row), tuples, row), nullLength)
			} else if err := reject(row, errNilKey); err != nil {
				return dst, err
			}
		}
		return dst, nil
	}, err
}

// appendHeaders takes the headers' values from the chunk's last columns.
func (s *sink) appendHeaders(dst []byte, tuples *tuple.Chunk, row int) []byte {
	if len(s.headerNames) == 0 {
		return dst
	}
	dst = binary.BigEndian.AppendUint32(dst, headersMark)
	return endItem(appendHeaders(startItem(dst), s.headerNames, tuples.Columns[len(tuples.Columns)-len(s.headerNames):], row), len(dst))
}

// keyColumns are the positions of a key's fields.
type keyColumns []int

func (s *sink) bindKey(schema tuple.Schema) (keyColumns, error) {
	var key keyColumns
	for _, name := range s.key {
		if key = append(key, schema.Index(name)); schema.Index(name) < 0 {
			return nil, fmt.Errorf("there is no field %q for the key", name)
		}
	}
	return key, nil
}

func (k keyColumns) isNull(tuples *tuple.Chunk, row int) bool {
	return len(k) == 0 || len(k) == 1 && tuples.Columns[k[0]].IsNil(row)
}

func (k keyColumns) append(dst []byte, tuples *tuple.Chunk, row int) []byte {
	if k.isNull(tuples, row) {
		return binary.BigEndian.AppendUint32(dst, nullLength)
	}
	return endItem(k.format(startItem(dst), tuples, row), len(dst))
}

func (k keyColumns) format(dst []byte, tuples *tuple.Chunk, row int) []byte {
	if len(k) == 1 {
		return appendRaw(dst, tuples.Columns[k[0]], row)
	}
	separator := byte('[')
	for _, column := range k {
		dst, separator = tuples.Columns[column].FormatJSON(append(dst, separator), row), ','
	}
	return append(dst, ']')
}
