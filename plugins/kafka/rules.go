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
	leastMessageBytes, mostMessageBytes = 512, 96 << 20
	// framingBytes is the most that a batch's and a record's headers add to a message.
	framingBytes = 96
)

var (
	errTooLarge  = errors.New("the message is too large for the topic")
	errKeyNeeded = errors.New("the topic is compacted, so each message needs a key; set the sink's `key` to a field that is never nil")
)

// rules are the settings by which a topic refuses messages.
type rules struct {
	messageBytes int
	isCompacted  bool
}

// readRules assumes Kafka's defaults if the account may not see the settings.
func readRules(ctx context.Context, client *kgo.Client, topic string) (rules, error) {
	r := rules{messageBytes: defaultMessageBytes}
	described, err := kadm.NewClient(client).DescribeTopicConfigs(ctx, topic)
	if isAny(err, kerr.TopicAuthorizationFailed) {
		return r, nil
	}
	for _, resource := range described {
		err = errors.Join(err, resource.Err)
		for _, setting := range resource.Configs {
			switch setting.Key {
			case "cleanup.policy":
				r.isCompacted = strings.Contains(setting.MaybeValue(), "compact")
			case "max.message.bytes":
				if size, err := strconv.Atoi(setting.MaybeValue()); err == nil {
					r.messageBytes = min(max(size, leastMessageBytes), mostMessageBytes)
				}
			}
		}
	}
	return r, err
}

func (r rules) check(m message) error {
	switch size := len(m.key) + len(m.value) + framingBytes; {
	case size > r.messageBytes:
		return fmt.Errorf("%w: it takes %d bytes, and max.message.bytes allows %d", errTooLarge, size, r.messageBytes)
	case r.isCompacted && m.key == nil:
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
