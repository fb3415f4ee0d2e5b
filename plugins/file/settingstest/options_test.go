package settingstest

import (
	"maps"
	"slices"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/config"
	"tridentctl/plugins/file"
	"tridentctl/plugins/format"
	"tridentctl/topology"
)

const unset = ""

// values has what each key of the spout, and of `batch`, is changed to. All paths match the same files.
var values = map[string][]string{
	"path":      {"in/*", "./in/../in/[ab].*", "link/*", `"${DIR}/in/*"`, "[in/b.*, in/a.*]", `"**/*.{csv,gz}"`, "[in/a.csv, in/b.*]"},
	"follow":    {unset, "true"},
	"start":     {unset, "earliest", "latest"},
	"settle":    {unset, "1s"},
	"on_change": {unset, "fail", "continue"},

	"format": {unset, "csv", "tsv", "jsonl", "regex", "logfmt"},
	"fields": {
		"{k: string, v: float}", "{k: string, v: int}", "{k: string, v: string}", "{v: string, k: string}",
		"{k: string, v: float, file: {meta: path}}", "{k: {type: string, from: v}, v: float}",
	},
	"header":           {unset, "true", "false", `"${NO}"`},
	"delimiter":        {unset, `","`, `";"`, `"\t"`},
	"quote":            {unset, "none", `'"'`},
	"comment":          {unset, "none", `"#"`},
	"escape":           {unset, `'\'`},
	"short_rows":       {unset, "pad"},
	"nil_values":       {unset, "[N/A]", "['1']"},
	"invalid_utf8":     {unset, "replace"},
	"multiline":        {unset, `'^\w'`},
	"decimal":          {unset, `"."`, `","`},
	"thousands":        {unset, `"."`, `" "`},
	"pattern":          {unset, `'^(?P<k>\w+)[,;](?P<v>\d+)$'`, `'(?P<k>[a-z]+)\d*.(?P<v>\d)|$${x}'`},
	"encoding":         {unset, "utf-8", "windows-1252", "windows-1251", "utf-16le", "shift_jis"},
	"max_record_bytes": {unset, "40B", "1KiB"},

	"parallelism":     {unset, "3"},
	"max_parallelism": {unset, "2"},
	"batch_size":      {unset, "7", "40"},
	"watermark":       {unset, "{field: at}", "{field: at, delay: 1h}"},

	"batch.max_bytes": {unset, "200B", "1KiB"},
	"batch.interval":  {"1ms", "0s"},
	"batch.pending":   {unset, "1", "16"},
}

var (
	options  = slices.Sorted(maps.Keys(values))
	registry = plugins.NewRegistry(append(aggregate.All(), file.Spout)...)
)

func TestEveryDeclaredOptionHasValues(t *testing.T) {
	language := topology.Describe(registry)
	var declared []string
	for _, option := range slices.Concat(file.Spout.Options, language.Shared[topology.SpoutSection]) {
		// These files hold no change events. The script debezium.txtar changes the envelope's options.
		// A rename is no change of an option, and has tests of its own.
		// Only Parquet has missing_columns, and these files are text.
		if option.Name != "was" && option.Name != "missing_columns" && !slices.ContainsFunc(format.EnvelopeOptions, func(f config.Field) bool { return f.Name == option.Name }) {
			declared = append(declared, option.Name)
		}
	}
	batch := slices.IndexFunc(language.File, func(f config.Field) bool { return f.Name == "batch" })
	for _, option := range language.File[batch].Shape.Fields {
		declared = append(declared, "batch."+option.Name)
	}
	for _, name := range declared {
		if len(values[name]) < 2 {
			t.Errorf("list at least two values for the option %s", name)
		}
	}
	for _, name := range options {
		if !slices.Contains(declared, name) {
			t.Errorf("%s is no option", name)
		}
	}
}
