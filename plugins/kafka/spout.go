// Package kafka declares the Kafka spout, so that topologies which use it can be
// checked and planned.
package kafka

import (
	"context"
	"errors"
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
		Doc:  "Kafka topics. This build can plan and validate such a spout, but not run it.",
		Options: slices.Concat(connectionOptions, []config.Field{
			{Name: "topics", Shape: config.ListOf(config.String), Required: true, Doc: "The topics to read."},
			{Name: "start", Shape: config.Enum("earliest", "latest"), Default: "earliest",
				Doc: "Where to begin in a partition that has no stored position."},
			{Name: "kind", Shape: config.Enum("opaque", "partitioned"), Default: "opaque",
				Doc: "The executor. With partitioned, a retried batch holds exactly the same records."},
		}, format.InputOptions),
	},
	Configure: configure,
}

var connectionOptions = []config.Field{
	{Name: "brokers", Shape: config.ListOf(config.String), Required: true, Doc: "Brokers to ask for the others, each as host:port."},
	{Name: "tls", Doc: "Whether to use TLS, or the files to use it with.", Shape: config.OneOf(config.Bool, config.Object(
		config.Field{Name: "ca", Shape: config.Path, Doc: "A PEM file of authorities to trust in place of the system's."},
		config.Field{Name: "cert", Shape: config.Path, Doc: "A PEM file with the client's certificate."},
		config.Field{Name: "key", Shape: config.Path, Doc: "A PEM file with that certificate's key."},
	))},
	{Name: "sasl", Doc: "How to log in.", Shape: config.Object(
		config.Field{Name: "mechanism", Shape: config.Enum("plain", "scram-sha-256", "scram-sha-512"), Default: "plain",
			Doc: "The SASL mechanism."},
		config.Field{Name: "username", Shape: config.String, Required: true, Doc: "The account's name."},
		config.Field{Name: "password", Shape: config.String, Required: true, Secret: true, Doc: "Its password, best as ${VAR}."},
	)},
}

var meta = tuple.Schema{
	{Name: "topic", Type: tuple.String},
	{Name: "partition", Type: tuple.Int},
	{Name: "offset", Type: tuple.Int},
	{Name: "key", Type: tuple.String},
	{Name: "time", Type: tuple.Time},
}

var errCannotRun = errors.New("this build can plan and validate Kafka spouts, but not yet run them")

func configure(def config.Value) plugins.Spout {
	for _, key := range []string{"brokers", "topics"} {
		if list := def.Get(key); list.IsSet() && list.IsValid() && len(list.Items()) == 0 {
			list.Errorf("`%s` needs at least one item", key)
		}
	}
	if tls := def.Get("tls"); tls.Get("cert").IsSet() != tls.Get("key").IsSet() {
		tls.Errorf("`tls` needs both `cert` and `key`, or neither")
	}
	input := format.NewInput(def, "", meta)
	switch {
	case input == nil:
		return nil
	case def.Get("kind").Text() == "partitioned":
		return partitionedSpout{input}
	default:
		return opaqueSpout{input}
	}
}

type opaqueSpout struct{ *format.Input }

func (opaqueSpout) OpenOpaque(context.Context, plugins.SpoutEnv) (plugins.OpaqueSource, error) {
	return nil, errCannotRun
}

type partitionedSpout struct{ *format.Input }

func (partitionedSpout) OpenPartitions(context.Context, plugins.SpoutEnv) (plugins.PartitionedSource, error) {
	return nil, errCannotRun
}
