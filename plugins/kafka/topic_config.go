package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// defaultMessageBytes is the default of a topic's max.message.bytes.
	defaultMessageBytes = 1<<20 + 12
	// The client's own bounds. The upper leaves room in a request of 100 MiB.
	minMessageBytes, maxMessageBytes = 512, 96 << 20
	// framingBytes is the most that a batch's and a record's headers add to a message.
	framingBytes = 96
)

var (
	errTooLarge  = errors.New("the message is too large for the topic")
	errKeyNeeded = errors.New("the topic is compacted, so each message needs a key; set the sink's `key` to a field that is never nil")
)

// topicConfig is what the connector needs of a topic's settings.
type topicConfig struct {
	isKnown      bool // if not, the account may not see them, and these are Kafka's defaults
	messageBytes int
	isCompacted  bool
	isTiered     bool // old segments are read from remote storage
	hasRetention bool // old records are deleted, by age or by size
}

func readTopicConfig(ctx context.Context, client *kgo.Client, topic string) (topicConfig, error) {
	c := topicConfig{messageBytes: defaultMessageBytes}
	described, err := kadm.NewClient(client).DescribeTopicConfigs(ctx, topic)
	settings := map[string]string{}
	for _, resource := range described {
		err = errors.Join(err, resource.Err)
		for _, setting := range resource.Configs {
			settings[setting.Key] = setting.MaybeValue()
		}
	}
	if isAny(err, kerr.TopicAuthorizationFailed) {
		return c, nil
	} else if err != nil {
		return c, fmt.Errorf("topic %q: %w", topic, err)
	}
	if size, err := strconv.Atoi(settings["max.message.bytes"]); err == nil {
		c.messageBytes = min(max(size, minMessageBytes), maxMessageBytes)
	}
	c.isKnown = true
	c.isCompacted = strings.Contains(settings["cleanup.policy"], "compact")
	c.hasRetention = strings.Contains(settings["cleanup.policy"], "delete") && (settings["retention.ms"] != "-1" || settings["retention.bytes"] != "-1")
	c.isTiered = settings["remote.storage.enable"] == "true" || settings["confluent.tier.enable"] == "true" || settings["redpanda.remote.read"] == "true"
	return c, nil
}

// check returns why the topic would refuse a message, if so.
func (c topicConfig) check(m message) error {
	switch size := len(m.key) + len(m.value) + len(m.headers) + framingBytes; {
	case size > c.messageBytes && !c.isKnown:
		return fmt.Errorf("%w: it takes %d bytes, and an account without DescribeConfigs on the topic sends %d at most", errTooLarge, size, c.messageBytes)
	case size > c.messageBytes:
		return fmt.Errorf("%w: it takes %d bytes, and max.message.bytes allows %d", errTooLarge, size, c.messageBytes)
	case c.isCompacted && m.key == nil:
		return errKeyNeeded
	default:
		return nil
	}
}

func isTooLarge(err error) bool {
	return isAny(err, errTooLarge, kerr.MessageTooLarge, kerr.RecordListTooLarge)
}

// refusal is a broker's answer that it will never take one of some messages.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }
