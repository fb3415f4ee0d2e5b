package connector

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/script"
	"tridentctl/topology/flink/internal/sql"
)

// hiveNil is how the name of a partition's folder spells nil.
const hiveNil = "__HIVE_DEFAULT_PARTITION__"

func (o Output) fileSink(t *script.Table, def config.Value) []string {
	path, kind := def.Get("path"), format.OutputName(def, def.Get("path").Text())
	if (kind == "csv" || kind == "tsv") && def.Get("header").Bool() {
		report.Note(path, "the columns are "+strings.Join(o.Schema.Names(), ", "), "on Flink, this is a folder of parts with no header")
	}
	useFiles(t, WholePath(path), path)
	every := time.Minute
	if strings.HasSuffix(path.Text(), "/") {
		every = def.Get("roll").Get("every").Duration()
		t.Set("sink.rolling-policy.file-size", fmt.Sprintf("%db", def.Get("roll").Get("bytes").Size()))
		report.Note(path, "read them with a glob such as **/part-*, and set the format", "on Flink, the names of parts have no extension")
	}
	// A part is shown at the first checkpoint after it is closed.
	t.SetDuration("sink.rolling-policy.rollover-interval", every)
	t.Set("sink.rolling-policy.check-interval", "10s")
	compress(t, def.Get("compression"), kind)

	values := o.encode(t, def, kind, "")
	for _, item := range def.Get("partition_by").Items() {
		if i := o.Schema.Index(item.Text()); i >= 0 {
			t.Columns[i], values[i] = sql.Name(item.Text())+" STRING", folderName(o.Rows.Columns[i], item)
			t.Partitions = append(t.Partitions, sql.Name(item.Text()))
		}
	}
	if len(t.Partitions) > 0 {
		t.Set("partition.default-name", hiveNil)
	}
	return values
}

func compress(t *script.Table, codec config.Value, kind string) {
	switch kind {
	case "parquet":
		t.Set("parquet.compression", strings.ToUpper(strings.Replace(cmp.Or(codec.Text(), "zstd"), "none", "uncompressed", 1)))
	case "avro":
		t.Set("avro.codec", map[string]string{"": "deflate", "gzip": "deflate", "snappy": "snappy", "zstd": "zstandard", "none": "null"}[codec.Text()])
	default:
		if codec.IsSet() && codec.Text() != "none" {
			report.Note(codec, "write parquet, which it does compress", "Flink does not compress parts of text")
		}
	}
}

// folderName spells a column as the name of a partition's folder has it.
func folderName(c relation.Column, at config.Value) string {
	value := c.AsText()
	switch {
	case c.Type == tuple.Float || c.Type.IsList():
		report.Refuse(at, "use a string, an int or a time", "Flink would spell the folder of a %s differently", c.Type)
	case c.Type == tuple.Time:
		return "REPLACE(" + value + ", 'T00:00:00Z', '')"
	case c.Type == tuple.String:
		return fmt.Sprintf("CASE WHEN %s IN ('', %s) THEN %s ELSE %[1]s END", value, sql.Text(hiveNil),
			sql.Failure("Flink would write an empty "+at.Text()+" to the folder of nil", "STRING"))
	}
	return value
}
