package kafka

import (
	"cmp"
	"encoding/binary"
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
	output          format.MessageOutput
	writeTimeout    time.Duration // for the messages of one transaction
}

func configureSink(def config.Value) plugins.Sink {
	s := &sink{
		cluster: readCluster(def), topic: def.Get("topic").Text(), markerTopic: def.Get("marker_topic").Text(),
		transactionalID: def.Get("transactional_id").Text(), key: def.Get("key").Texts(), output: format.NewMessageOutput(def),
		writeTimeout: transactionTimeout / 3,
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

// A payload is stored. It holds each message's key and then its value, each as a
// big-endian 32-bit length, or nullLength, and then the bytes.
const nullLength = 1<<32 - 1

var (
	errNilKey     = errors.New("the key is nil, so there is nothing to delete")
	errBadPayload = errors.New("the pending output of this sink was made for another type of sink; put the sink back as it was for one run")
)

func (s *sink) Bind(schema tuple.Schema) (plugins.Encoder, error) {
	value, err := s.output.Bind(schema)
	if err != nil {
		return nil, err
	}
	key, err := s.bindKey(schema)
	return func(dst []byte, tuples *tuple.Chunk, _ func(int, error) error) ([]byte, error) {
		for row := range tuples.Len {
			dst = appendSized(key.append(dst, tuples, row), value, tuples, row)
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
				dst = binary.BigEndian.AppendUint32(key.append(dst, tuples, row), nullLength)
			} else if err := reject(row, errNilKey); err != nil {
				return dst, err
			}
		}
		return dst, nil
	}, err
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
	return appendSized(dst, k.format, tuples, row)
}

func (k keyColumns) format(dst []byte, tuples *tuple.Chunk, row int) []byte {
	if len(k) == 1 && tuples.Columns[k[0]].Type == tuple.Bytes {
		return append(dst, tuples.Columns[k[0]].Text(row)...)
	}
	if len(k) == 1 {
		return tuples.Columns[k[0]].FormatPlain(dst, row)
	}
	separator := byte('[')
	for _, column := range k {
		dst, separator = tuples.Columns[column].FormatJSON(append(dst, separator), row), ','
	}
	return append(dst, ']')
}

func appendSized(dst []byte, encode format.MessageEncoder, tuples *tuple.Chunk, row int) []byte {
	start := len(dst)
	dst = encode(append(dst, 0, 0, 0, 0), tuples, row)
	binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}

// message is one row of a delivery. Either part may be nil.
type message struct{ key, value []byte }

// size includes about what a record's header takes, so it is never 0.
func (m message) size() int { return len(m.key) + len(m.value) + 8 }

// decodePayload copies what it reads: after a failure the client may still be looking at it.
func decodePayload(parts [][]byte) ([]message, error) {
	var messages []message
	for rest := slices.Concat(parts...); len(rest) > 0; {
		var texts [2][]byte
		for i := range texts {
			if len(rest) < 4 {
				return nil, errBadPayload
			}
			length := binary.BigEndian.Uint32(rest)
			switch rest = rest[4:]; {
			case length == nullLength:
			case int(length) > len(rest):
				return nil, errBadPayload
			default:
				texts[i], rest = rest[:length], rest[length:]
			}
		}
		messages = append(messages, message{texts[0], texts[1]})
	}
	return messages, nil
}
