package dump

import (
	"strings"
	"testing"

	"tridentctl/plugins/tuple"
)

var schema = tuple.Schema{{Name: "word", Type: tuple.String}, {Name: "n", Type: tuple.Int}}

func add(rows *tuple.Chunk, word string, n int64) {
	rows.Columns[0].AppendText([]byte(word))
	rows.Columns[1].AppendInt(n)
	rows.Len++
}

func TestFormats(t *testing.T) {
	rows := tuple.NewChunk(schema)
	add(rows, "=1+1", -5)
	add(rows, "a\x1b,", 100)
	add(rows, "日本", 7)
	for name, want := range map[string]string{
		JSONL: `{"word":"=1+1","n":-5}` + "\n" + `{"word":"a\u001b,","n":100}` + "\n" + `{"word":"日本","n":7}` + "\n",
		CSV:   "word,n\n'=1+1,-5\n\"a\x1b,\",100\n日本,7\n",
		Table: "word      n\n=1+1     -5\na\\x1b,  100\n日本      7\n",
	} {
		var got strings.Builder
		if err := Write(&got, name, schema, Chunk(rows)); err != nil || got.String() != want {
			t.Errorf("%s: error %v, got\n%s\nwant\n%s", name, err, &got, want)
		}
	}
}
