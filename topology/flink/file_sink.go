package flink

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/tuple"
)

// hiveNil is how the name of a partition's folder spells nil.
const hiveNil = "__HIVE_DEFAULT_PARTITION__"

func (o *operation) fileSink(t *table, def config.Value) []string {
	path, kind := def.Get("path"), format.OutputName(def, def.Get("path").Text())
	if (kind == "csv" || kind == "tsv") && def.Get("header").Bool() {
		note(path, "the columns are "+strings.Join(o.node.Schema.Names(), ", "), "on Flink, this is a folder of parts with no header")
	}
	t.useFiles(wholePath(path), path)
	every := time.Minute
	if strings.HasSuffix(path.Text(), "/") {
		every = def.Get("roll").Get("every").Duration()
		t.set("sink.rolling-policy.file-size", fmt.Sprintf("%db", def.Get("roll").Get("bytes").Size()))
		note(path, "read them with a glob such as **/part-*, and set the format", "on Flink, the names of parts have no extension")
	}
	// A part is shown at the first checkpoint after it is closed.
	t.set("sink.rolling-policy.rollover-interval", fmt.Sprintf("%dms", max(every.Milliseconds(), 1)))
	t.set("sink.rolling-policy.check-interval", "10s")
	compress(t, def.Get("compression"), kind)

	values := o.encode(t, def, kind, "")
	for _, item := range def.Get("partition_by").Items() {
		if i := o.node.Schema.Index(item.Text()); i >= 0 {
			t.columns[i], values[i] = name(item.Text())+" STRING", folderName(o.in.columns[i], item)
			t.partitions = append(t.partitions, name(item.Text()))
		}
	}
	if len(t.partitions) > 0 {
		t.set("partition.default-name", hiveNil)
	}
	return values
}

func compress(t *table, codec config.Value, kind string) {
	switch kind {
	case "parquet":
		t.set("parquet.compression", strings.ToUpper(strings.Replace(cmp.Or(codec.Text(), "zstd"), "none", "uncompressed", 1)))
	case "avro":
		t.set("avro.codec", map[string]string{"": "deflate", "gzip": "deflate", "snappy": "snappy", "zstd": "zstandard", "none": "null"}[codec.Text()])
	default:
		if codec.IsSet() && codec.Text() != "none" {
			note(codec, "write parquet, which it does compress", "Flink does not compress parts of text")
		}
	}
}

// folderName spells a column as the name of a partition's folder has it.
func folderName(c column, at config.Value) string {
	value := c.asText()
	switch {
	case c.typ == tuple.Float || c.typ.IsList():
		refuse(at, "use a string, an int or a time", "Flink would spell the folder of a %s differently", c.typ)
	case c.typ == tuple.Time:
		return "REPLACE(" + value + ", 'T00:00:00Z', '')"
	case c.typ == tuple.String:
		return fmt.Sprintf("CASE WHEN %s IN ('', %s) THEN %s ELSE %[1]s END", value, text(hiveNil),
			failure("Flink would write an empty "+at.Text()+" to the folder of nil", "STRING"))
	}
	return value
}
