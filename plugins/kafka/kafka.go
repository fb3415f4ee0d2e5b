// Package kafka reads and writes Apache Kafka topics, exactly once.
//
// The spout sends its own fetch requests through franz-go's client and joins no group.
// A consumer hides what a position and a watermark need: the offset after markers and
// aborted or compacted batches, and whether a silent partition is at its end or out of
// reach. Record batches also stay as they came until a piece decodes them, on any core.
//
// The sink commits each delivery in a transaction with a marker (marker.go), or in several
// if the brokers are slow to take it (transaction_size.go).
package kafka

import "tridentctl/plugins"

// All returns the spout and the sink.
func All() []plugins.Plugin { return []plugins.Plugin{Spout, Sink} }
