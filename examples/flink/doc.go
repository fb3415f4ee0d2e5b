// Package flink has the tests of `make test-flink`. They run the same topologies on the
// local engine and on a real Flink cluster, and compare what the sinks get.
package flink
