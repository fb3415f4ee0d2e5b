package folder

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/file/compression"
	"tridentctl/plugins/tuple"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestValuesNameOneFolder(t *testing.T) {
	for _, c := range []struct {
		kind        tuple.Type
		value, want string
	}{
		{tuple.String, "2026-01-01", "2026-01-01"}, {tuple.String, "../../etc", "..%2F..%2Fetc"}, {tuple.String, "", ""},
		{tuple.String, "a b=%\\\x00é*", "a%20b%3D%25%5C%00%C3%A9%2A"}, {tuple.String, "NULL", "%4EULL"}, {tuple.String, nilValue, "%5F" + nilValue[1:]},
		{tuple.Nil, "null", nilValue}, {tuple.Int, "-3", "-3"}, {tuple.Bool, "true", "true"},
		{tuple.Time, "1969-12-31T00:00:00Z", "1969-12-31"}, {tuple.Time, "2026-01-01T10:00:00Z", "2026-01-01T10%3A00%3A00Z"},
	} {
		e := &encoder{schema: tuple.Schema{{Name: "k", Type: c.kind}}, keys: []int{0}}
		chunk := tuple.NewChunk(e.schema)
		chunk.Columns[0].Resize(1)
		must(t, chunk.Columns[0].ParsePlain(0, []byte(c.value)))
		if got, err := e.folderOf(chunk, 0); got != "k="+c.want+"/" || err != nil {
			t.Errorf("%q gave %q, %v", c.value, got, err)
		}
	}
}

func TestPartsAreCompressedAndLongNamesRejected(t *testing.T) {
	schema := tuple.Schema{{Name: "k", Type: tuple.String}, {Name: "n", Type: tuple.Int}}
	extensions := map[string]string{"gzip": ".jsonl.gz", "zstd": ".jsonl.zst", "none": ".jsonl"}
	for i, kind := range []string{"gzip", "gzip", "zstd", "zstd", "none"} {
		root, extension := t.TempDir(), extensions[kind]
		s := configure(t, "partition_by: [k], compression: "+kind, root, Local)
		if i%2 == 1 {
			s.largeBytes = 1
		}
		encode, err := s.Bind(schema)
		must(t, err)
		chunk := tuple.NewChunk(schema)
		for n, k := range []string{"a", strings.Repeat("é", 50), "b", "a"} {
			chunk.Columns[0].AppendText([]byte(k))
			chunk.Columns[1].AppendInt(int64(n))
			chunk.Len++
		}
		var rejected []int
		payload, err := encode(nil, chunk, func(row int, _ error) error { rejected = append(rejected, row); return nil })
		must(t, err)
		w, err := s.Open(t.Context(), plugins.SinkEnv{})
		must(t, err)
		_, err = w.Deliver(t.Context(), plugins.Delivery{Number: 1, Payload: [][]byte{payload}})
		must(t, err)
		if wait := time.Until(w.(*writer).Due()); wait <= 0 || wait > 5*time.Minute {
			t.Errorf("the parts are due in %v", wait)
		}
		must(t, w.(*writer).Flush(t.Context()))
		must(t, w.Close())

		parts, _ := filepath.Glob(root + "/k=a/*" + extension)
		if len(parts) != 1 || fmt.Sprint(rejected) != "[1]" {
			t.Fatalf("%s gave the parts %v, and rejected %v", kind, parts, rejected)
		}
		raw, err := os.ReadFile(parts[0])
		must(t, err)
		plain, err := compression.Of(parts[0]).Open(io.NewSectionReader(strings.NewReader(string(raw)), 0, int64(len(raw))))
		must(t, err)
		if text, err := io.ReadAll(plain); string(text) != "{\"n\":0}\n{\"n\":3}\n" || err != nil {
			t.Errorf("%s gave %q, %v", kind, text, err)
		}
	}
}

func TestOpenPartsTakeNoMemoryForTheirRows(t *testing.T) {
	const partitions, deliveries = 5000, 40
	scratch, err := Local(t.TempDir()).Scratch()
	must(t, err)
	defer func() { _ = scratch.Close() }()
	var payload []byte
	for k := range partitions {
		folder, start := fmt.Sprintf("k=%d/", k), len(payload)
		payload = endBlock(fmt.Appendf(beginBlock(payload, 0, folder), "%100d", k), start, folder)
	}
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	s := newPartSet(scratch)
	before := heap()
	for i := range uint64(deliveries) {
		must(t, s.add(segment{i + 1, 1 << 20, [][]byte{payload}}))
	}
	if used := heap() - before; used > 2*s.memory || s.memory > 1<<20 {
		t.Errorf("the parts take %d bytes, and count %d", used, s.memory)
	}
	var got []byte
	must(t, s.read(s.open["k=77/"], func(rows []byte) bool { got = append(got, rows...); return true }))
	if string(got) != strings.Repeat(fmt.Sprintf("%100d", 77), deliveries) {
		t.Errorf("a part holds %q", got)
	}
}

func TestARunThatWasReplacedDoesNotDisturbItsSuccessor(t *testing.T) {
	root, errReplaced := t.TempDir(), errors.New("replaced")
	s := configure(t, "", root, Local)
	encode, err := s.Bind(tuple.Schema{{Name: "n", Type: tuple.Int}})
	must(t, err)
	var all []plugins.Delivery
	for n := range uint64(2) {
		chunk := tuple.NewChunk(tuple.Schema{{Name: "n", Type: tuple.Int}})
		chunk.Columns[0].AppendInt(int64(n))
		chunk.Len++
		payload, err := encode(nil, chunk, nil)
		must(t, err)
		all = append(all, plugins.Delivery{Number: n + 1, Payload: [][]byte{payload}})
	}
	var lease error
	oldEnv := plugins.SinkEnv{Owed: all[:1], Confirm: func() error { return lease }}
	old, err := s.Open(t.Context(), oldEnv)
	must(t, err)
	lease = errReplaced
	successor, err := s.Open(t.Context(), plugins.SinkEnv{Owed: all[:1], Confirm: func() error { return nil }})
	must(t, err)

	// It may have been paused as it began a delivery, or as it began to open the sink.
	_, delivering := old.Deliver(t.Context(), all[0])
	_, err = successor.Deliver(t.Context(), all[0])
	must(t, err)
	_, opening := s.Open(t.Context(), oldEnv)
	if !errors.Is(delivering, errReplaced) || !errors.Is(opening, errReplaced) {
		t.Errorf("the replaced run got %v and %v", delivering, opening)
	}
	_, err = successor.Deliver(t.Context(), all[1])
	must(t, errors.Join(err, successor.(*writer).Flush(t.Context()), successor.Close(), old.Close()))
	parts, _ := filepath.Glob(root + "/part-*")
	if text, err := os.ReadFile(parts[0]); len(parts) != 1 || string(text) != "{\"n\":0}\n{\"n\":1}\n" {
		t.Errorf("the parts are %v, and the first has %q, %v", parts, text, err)
	}
}
