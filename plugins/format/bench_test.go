package format

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

type rowCounter int

func (n *rowCounter) Emit(c *tuple.Chunk) error       { *n += rowCounter(c.Len); return nil }
func (*rowCounter) Reject(b *plugins.BadRecord) error { return b }

func word(r *rand.Rand) string { return "abcdefghijklmnopqrstuvwxyz"[r.IntN(14):][:3+r.IntN(10)] }

func id(r *rand.Rand) string { return fmt.Sprintf("%018x%018x", r.Uint64(), r.Uint64()) }

func wideRow(r *rand.Rand) string {
	row := fmt.Sprintf(`"%s","%d","%.2f","say ""%s"", twice"`, word(r), r.IntN(1e6), r.Float64()*1e4, word(r))
	for range 16 {
		row += `,"` + word(r) + `"`
	}
	return row + "\r"
}

func nestedRecord(r *rand.Rand) string {
	members := []string{
		fmt.Sprintf(`"user": {"id": %d, "name": "%s \"x\" \u00e9", "tags": ["%s", "b"]}`, r.IntN(1e9), word(r), word(r)),
		fmt.Sprintf(`"price": %.3f`, r.Float64()*100), `"ok": true`, `"note": "one\ntwo ` + id(r) + `"`, `"geo": {"lat": 51.5, "lon": -0.12}`,
	}
	r.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return "{" + strings.Join(members, ", ") + "}"
}

var workloads = []struct {
	name, options, header string
	rows                  int
	row                   func(*rand.Rand) string
}{
	{"lines", "", "", 1e5, func(r *rand.Rand) string { return strings.Repeat(word(r)+" ", 10) }},
	{"floats", "format: csv, fields: {a: string, b: float}", "a,b\n", 5e5, func(r *rand.Rand) string {
		return fmt.Sprintf("%s,%.1f", word(r), r.NormFloat64()*15+10)
	}},
	{"ints", people, "name,age\n", 5e5, func(r *rand.Rand) string { return fmt.Sprintf("acct-%09d,%d", r.IntN(5e6), r.IntN(1e5)-2e4) }},
	{"small file", people, "name,age\n", 50, func(r *rand.Rand) string { return word(r) + ",12" }},
	{"quoted", "format: csv, fields: {a: string, b: int, c: float, d: string}", "a,b,c,d" + strings.Repeat(",x", 16) + "\n", 4e4, wideRow},
	{"flat JSON", "fields: {ad_id: string, event_type: string, event_time: {type: time, format: unix_ms}}", "", 4e4, func(r *rand.Rand) string {
		return fmt.Sprintf(`{"user_id":%q,"page_id":%q,"ad_id":%q,"ad_type":%q,"event_type":%q,"event_time":%d,"ip_address":"192.0.2.%d"}`,
			id(r), id(r), id(r), word(r), word(r), 1767225600000+r.Int64N(1e6), r.IntN(256))
	}},
	{"nested JSON", "fields: {user.id: int, user.name: string, price: float, ok: bool}", "", 4e4, nestedRecord},
	{"access log", `pattern: '^(?P<ip>\S+) \S+ \S+ \[(?P<at>[^\]]+)\] "(?P<method>\w+) (?P<path>\S+) [^"]*" (?P<status>\d{3}) (?P<size>\d+|-) "(.*?)" "(?P<agent>.*)"$',` +
		"fields: {path: string, status: int}", "", 2e4, func(r *rand.Rand) string {
		return fmt.Sprintf(`192.0.2.%d - - [10/Oct/2026:13:55:36 +0000] "GET /%s/%s HTTP/1.1" 200 %d "https://example.com/" "Mozilla/5.0 (X11; Linux x86_64)"`,
			r.IntN(256), word(r), word(r), r.IntN(1e5))
	}},
}

func BenchmarkRead(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			in, random, text := mustInput(b, w.options), rand.New(rand.NewPCG(1, 2)), []byte(w.header)
			for range w.rows {
				text = append(append(text, w.row(random)...), '\n')
			}
			b.SetBytes(int64(len(text)))
			var rows rowCounter
			for b.Loop() {
				if err := drain(in.NewReader(bytes.NewReader(text), Cursor{}, Origin{Stored: true}), &rows); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(rows), "ns/row")
		})
	}
}
