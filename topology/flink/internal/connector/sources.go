// Package connector writes the tables of files, Kafka and PostgreSQL, for spouts, sinks and lookups.
package connector

import (
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/flink/internal/record"
	"tridentctl/topology/flink/internal/report"
)

// Sources writes the tables that a job reads.
type Sources struct {
	// Without files and headers, the job is only checked. The files of headers hold only the first lines of CSV files.
	Files, Headers Files
	Schemas        Schemas
	SkipsBad       bool // as on_error asks
	Parallelism    int
}

// ReadSpout returns how a spout is read, and whether that is from several files. It returns nil after a refusal.
func (s Sources) ReadSpout(spout *topology.Spout, def config.Value, schema tuple.Schema) (in *record.Input, several bool) {
	switch kind := def.Get("type").Text(); kind {
	case "file":
		return s.fileSpout(def, schema)
	case "kafka":
		return s.kafkaSpout(spout, def, schema), false
	case "postgres":
		report.Refuse(def.Get("type"), "have Debezium send the table's changes to Kafka, and read them with a kafka spout and envelope: debezium",
			"a postgres spout is not translated to Flink CDC")
	default:
		report.Refuse(def.Get("type"), "read the same rows with a file or kafka spout", "Flink has no %s spout", kind)
	}
	return nil, false
}

// IsOnlyChecked reports whether no input may be opened.
func (s Sources) IsOnlyChecked() bool { return s.Files == nil && s.Headers == nil }

// Files returns the files in a folder that match a glob. Without a glob, the first path is the file's own.
type Files func(path, glob string) ([]record.File, error)

// Schemas returns each version of a subject in the registry that a definition names.
type Schemas func(def config.Value, subject string) ([]string, error)
