package flink

import (
	"strconv"

	"tridentctl/topology/flink/internal/script"
)

func settings(name string, s *script.Script) []Setting {
	settings := []Setting{
		{Key: "pipeline.name", Value: name},
		{Key: "parallelism.default", Value: strconv.Itoa(s.Parallelism)},
		{Key: "execution.runtime-mode", Value: "streaming"},
		{Key: "execution.checkpointing.mode", Value: "EXACTLY_ONCE"},
		{Key: "table.local-time-zone", Value: "UTC"},
		{Key: "table.exec.state.ttl", Value: "0"},
		{"execution.checkpointing.interval", "10s", true},
		{"execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION", true},
		// Flink's default retries a bad record for ever.
		{"restart-strategy.type", "exponential-delay", true},
		{"restart-strategy.exponential-delay.attempts-before-reset-backoff", "8", true},
		{"pipeline.object-reuse", "true", true},
	}
	if s.Retracts {
		// Changes to one key can reach a sink by different ways, and Flink then has to put them in order.
		settings = append(settings, Setting{Key: "table.exec.sink.upsert-materialize", Value: "AUTO"}) //nolint:misspell // Flink's name.
	}
	if s.ReadsWatermark { // mini-batches would put the machine's time in its place
		settings = append(settings, Setting{Key: "table.exec.mini-batch.enabled", Value: "false"})
	} else if s.Updates || s.NeedsMiniBatches {
		settings = append(settings,
			Setting{"table.exec.mini-batch.enabled", "true", !s.NeedsMiniBatches},
			Setting{"table.exec.mini-batch.allow-latency", "1s", true},
			Setting{"table.exec.mini-batch.size", "200000", true})
	}
	return settings
}
