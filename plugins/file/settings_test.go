package file

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins/format"
)

// downgrade rewrites the committed positions in version 1.
func (e *engine) downgrade() {
	for id, stored := range e.committed {
		p, err := decodePosition(id, stored)
		e.must(err)
		b := p.cursor.Append([]byte{positionVersion1, byte(p.flags)})
		for _, x := range []uint64{p.mark.head, p.mark.tail, p.sum, p.stamp.number} {
			b = binary.LittleEndian.AppendUint64(b, x)
		}
		for _, x := range []int64{p.stamp.size, p.stamp.modified, p.stamp.touched, p.missingSince} {
			b = binary.AppendVarint(b, x)
		}
		e.committed[id] = append(b, p.name...)
	}
}

func TestEncodingIsSetAfterSomeWasRead(t *testing.T) {
	for _, version1 := range []bool{false, true} {
		for _, rotated := range slices.Compact([]bool{false, !version1}) {
			e := newEngine(t, `{path: "in*", format: csv, fields: {k: string}}`)
			e.write("in", "k,v\nZoë,1\nBob,2\n")
			e.run("Zoë", "Bob")
			if version1 {
				e.downgrade()
			}
			if e.append("in", "caf\xe9,3\n"); rotated {
				e.pack("in", "in.1.gz")
			}
			e.configure(`{path: "in*", format: csv, fields: {k: string}, encoding: windows-1252}`)
			e.start()
			e.step()
			if e.start(); len(e.inFlight) != 1 {
				t.Error("the batch after the change was not replayed")
			}
			e.run("café")
			e.expectLog("read as UTF-8")
			e.run()
		}
	}
}

func TestAChangeThatAltersEarlierRowsIsRefused(t *testing.T) {
	for _, c := range []struct{ before, after, refusal, next string }{
		{`fields: {k: string}, encoding: latin1`, `fields: {k: string}`, "`encoding` was \"latin1\"; that part would now give other values", "é"},
		{`fields: {k: string, v: string}, header: false, delimiter: ";"`, `fields: {k: string, v: string}`, "gave 2 good rows, and would now give 1", "é|2"},
		{`fields: {v: float}`, `fields: {v: float}, thousands: ".", decimal: ","`, "`decimal` was not set, and `thousands` was not set", "2"},
		{`fields: {v: float}, start: latest`, `fields: {v: float}`, "passed over", "2"},
		{`fields: {v: float}`, `fields: {v: float}, start: latest`, "only a first run", "2"},
	} {
		e := newEngine(t, `{path: a.csv, `+c.before+`}`)
		e.write("a.csv", "k;v\në;1.000\n")
		e.start()
		e.pass(0)
		e.output = nil
		e.append("a.csv", "é;2\n")
		e.configure(`{path: a.csv, ` + c.after + `}`)
		e.runFails(c.refusal)
		e.configure(`{path: a.csv, on_change: continue, ` + c.after + `}`)
		e.run(c.next)
		e.configure(`{path: a.csv, max_record_bytes: 1MiB, ` + c.after + `}`)
		e.append("a.csv", "é;2\n")
		e.run(c.next)
	}
}

func TestAFieldThatOnlyNewFilesHaveCanBeAdded(t *testing.T) {
	e := newEngine(t, `{path: "*.csv", fields: {k: string}}`)
	e.write("a.csv", "k\na\n")
	e.run("a")
	e.write("b.csv", "k,v\nb,1\n")
	e.configure(`{path: "*.csv", fields: {k: string, v: int}}`)
	e.run("b|1")
}

func TestAFileLeftOutOfPathKeepsItsPosition(t *testing.T) {
	e := newEngine(t, `{path: "*.txt"}`)
	e.write("a.txt", "a\n")
	e.write("b.txt", "b\n")
	e.run("a", "b")
	e.configure(`{path: a.txt, follow: true}`)
	e.start()
	e.poll()
	e.expectLog("no longer matches", "b.txt")
	e.pass(2 * keepUnmounted)
	e.configure(`{path: "*.txt"}`)
	e.run()
}

func TestAnotherNameForAFileIsNoRotation(t *testing.T) {
	e := newEngine(t, `{path: current, format: lines, follow: true}`)
	e.write("app.log", "a\nhal")
	e.link("app.log", "current")
	e.run("a")
	e.configure(followedLog)
	e.start()
	e.poll()
	e.pass(copyWait)
	e.append("app.log", "f\n")
	e.poll()
	e.expect("half")
}

func TestOffsetsAreTranscoded(t *testing.T) {
	input := func(encoding string) *format.Input {
		s, err := decodeSettings("\n{\"encoding\":\"" + encoding + "\"}")
		if err != nil {
			t.Fatal(err)
		}
		return s.input
	}
	size := func(in *format.Input, raw string) int64 {
		n, _ := io.Copy(io.Discard, in.Transcode(strings.NewReader(raw)))
		return n
	}
	encodings := []*format.Input{input("utf-8"), input("windows-1252"), input("shift_jis")}
	for _, before := range []string{"\n", "a\n", "é\n", "\x80\x80\n", "\xff\xfea\x00\n\x00", strings.Repeat("Zoë \x82\xa0 \x80\n", 3000)} {
		open := func() (io.ReadCloser, error) {
			return io.NopCloser(bytes.NewBufferString(before + "é and more\n")), nil
		}
		for _, from := range encodings {
			for _, to := range encodings {
				if got, err := transcodeOffset(open, size(from, before), from, to); err != nil || got != size(to, before) {
					t.Errorf("after %.10q: got %d, %v, want %d", before, got, err, size(to, before))
				}
			}
		}
	}
}
