package file

import (
	"testing"

	"tridentctl/plugins/config"
	"tridentctl/plugins/file/internal/filetest"
)

func TestPathsThatAskForWhatIsNotDone(t *testing.T) {
	const fine, note, refused = config.Severity(""), config.Note, config.Error
	f := filetest.NewFolder(t)
	f.Write("text.xls", "a\tb\n")
	f.Write("real.orc", "ORC\x00")
	f.Write("{jobs}/a.txt", "")
	check := func(def config.Value, doc *config.Document, yaml string, want config.Severity) {
		got := fine
		for _, d := range doc.Diagnostics() {
			got = d.Severity
		}
		if got != want {
			t.Errorf("%s gave %v, want %q", def.Get("path").Text()+yaml, doc.Diagnostics(), want)
		}
	}
	for yaml, want := range map[string]config.Severity{
		`o.parquet`: refused, `o.AVRO`: refused, `o.xlsx`: refused, `o.xml`: refused, `o.csv.bz2`: refused, `o.zip`: refused,
		`o.jsonl.lz4, format: jsonl`: refused, `"s3://b/o.jsonl"`: refused, `"file:///o.csv"`: refused, `"~/o.csv"`: refused,
		`"day={day}/o.csv"`: refused, `"o-{{ .day }}.csv"`: refused, `"o-%Y%m%d.csv"`: refused, `o-$DAY.csv`: refused, `"*.csv"`: refused,
		`o.xls, format: tsv`: note, `out/, key: [k]`: note, `text.xls/`: note, `"{jobs}/o.csv"`: note,
		`o.csv, partition_by: [k]`: refused, `out/, key: [k], roll: {every: 1s}`: refused, `out/, compression: snappy`: refused,
		`out/, roll: {bytes: 0}`: refused, `out/, partition_by: [k, k]`: refused,
		`o.xml, format: lines`: fine, `o.json`: fine, `out/`: fine, `o`: fine, `100%done.csv`: fine, `"a:b.csv"`: fine, `x.parquet/o.csv`: fine,
	} {
		def, doc := f.Parse(Sink.Options, "{path: "+yaml+"}")
		Sink.Configure(def)
		check(def, doc, yaml, want)
	}
	for yaml, want := range map[string]config.Severity{
		`"*.orc"`: refused, `real.orc, format: lines`: refused, `none.avro`: refused, `a.tar.gz`: refused, `a.zip`: refused,
		`[a.txt, "https://example.com/a.txt"]`: refused, `"app-%Y.log"`: refused, `"day={day}/*"`: refused, `"~/a.txt"`: refused,
		`text.xls`: note, `none.xls, format: lines`: note, `"{jobs}/*.txt"`: note,
		`"{a,b}.txt"`: fine, `a.xml`: fine, `a.log.bz2`: fine, `a.log.xz`: fine,
	} {
		def, doc := f.Parse(Spout.Options, "{path: "+yaml+"}")
		Spout.Configure(def)
		check(def, doc, yaml, want)
	}
	def, doc := f.Parse(Table.Options, `{path: real.orc, key: k, fields: {k: int}}`)
	Table.Configure(def)
	check(def, doc, "", refused)
}
