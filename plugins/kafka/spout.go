package kafka

import (
	"context"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/tuple"
)

// Spout is the spout type `kafka`.
var Spout = plugins.SpoutType{
	Declaration: plugins.Declaration{
		Name: "kafka",
		Doc:  "Reads the committed records of Kafka topics, each message as one tuple. Offsets are kept in the store.",
		Options: slices.Concat(connectionOptions, []config.Field{
			{Name: "topics", Shape: config.ListOf(config.String), Required: true, Doc: "The topics to read."},
			{Name: "start", Shape: config.String, Default: "earliest",
				Doc: "Where the first run starts: earliest, latest, or a time such as 2026-01-01T00:00:00Z."},
			{Name: "group", Shape: config.String, Doc: "A consumer group to publish the committed offsets to, for lag monitors. They are never read back."},
			{Name: "kind", Shape: config.Enum("opaque", "partitioned"), Default: "opaque",
				Doc: "The executor. With partitioned, a retried batch holds exactly the same records."},
			{Name: "on_gap", Shape: config.Enum("fail", "skip"), Default: "fail",
				Doc: "What to do when the next offset is gone, as through retention: stop, or warn and go on with what is left."},
		}, format.MessageInputOptions, format.EnvelopeOptions),
	},
	Configure: configureSpout,
}

type spout struct {
	cluster   *cluster
	topics    []string
	input     *format.MessageInput
	meta      metaUse
	start     start
	group     string
	skipsGaps bool
}

func configureSpout(def config.Value) plugins.Spout {
	s := &spout{
		cluster:   readCluster(def),
		topics:    slices.Compact(slices.Sorted(slices.Values(readList(def, "topics", checkTopic)))),
		input:     format.NewMessageInput(def, offeredMeta(def)),
		meta:      readMetaUse(def),
		start:     readStart(def.Get("start")),
		group:     def.Get("group").Text(),
		skipsGaps: def.Get("on_gap").Text() == "skip",
	}
	if group := def.Get("group"); group.IsGiven() && s.group == "" {
		group.Errorf("`group` is empty")
	}
	switch {
	case s.input == nil:
		return nil
	case def.Get("kind").Text() == "partitioned":
		return partitionedSpout{s}
	default:
		return opaqueSpout{s}
	}
}

func (s *spout) Schema() tuple.Schema { return s.input.Schema() }

func (s *spout) reads(topic string) bool { return slices.Contains(s.topics, topic) }

func (s *spout) EmitsChanges() bool { return s.input.EmitsChanges() }

type opaqueSpout struct{ *spout }

func (s opaqueSpout) OpenOpaque(ctx context.Context, env plugins.SpoutEnv) (plugins.OpaqueSource, error) {
	source, err := s.open(ctx, env)
	if err != nil {
		return nil, err
	}
	return source, nil
}

type partitionedSpout struct{ *spout }

func (s partitionedSpout) OpenPartitions(ctx context.Context, env plugins.SpoutEnv) (plugins.PartitionedSource, error) {
	client, err := s.cluster.newClient()
	if err != nil {
		return nil, err
	}
	source, err := s.open(ctx, env)
	if err != nil {
		client.Close()
		return nil, err
	}
	return replayer{source, client}, nil
}
