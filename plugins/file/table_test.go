package file

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/file/internal/filetest"
)

func TestTableLoadsAndNoticesChanges(t *testing.T) {
	f := filetest.NewFolder(t)
	table := filetest.Configure(f, Table.Options, Table.Configure, `{path: t.csv.gz, key: id, fields: {n: int, id: string}}`).(plugins.Table)
	_, err := table.Version()
	f.ExpectError(err, f.Path("t.csv.gz"))

	f.Write("t.csv.gz", filetest.Compress(".gz", "id,n\na,1\na,2"))
	var got filetest.Rows
	f.Must(table.Load(t.Context(), &got))
	if !slices.Equal(got, filetest.Rows{"1|a", "2|a"}) || !slices.Equal(table.Key(), []int{1}) {
		t.Errorf("got rows %q and key %v", got, table.Key())
	}
	before, _ := table.Version()
	same, _ := table.Version()
	f.Write("t.csv.gz", filetest.Compress(".gz", "id,n\n"))
	if after, _ := table.Version(); before != same || before == after {
		t.Errorf("the versions were %s, %s and then %s", before, same, after)
	}
}

func TestTableKeyIsChecked(t *testing.T) {
	for key, want := range map[string]string{"[nme]": `did you mean "name"`, "[name, name]": "twice", "[]": "no field"} {
		def, doc := filetest.NewFolder(t).Parse(Table.Options, `{path: t.csv, fields: {name: string}, key: `+key+`}`)
		Table.Configure(def)
		if got := fmt.Sprint(doc.Diagnostics()); !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want %q", key, got, want)
		}
	}
}
