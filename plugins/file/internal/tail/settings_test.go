package tail

import (
	"encoding/binary"
	"slices"
	"testing"

	"tridentctl/plugins/file/internal/position"
)

// downgrade rewrites the committed positions in version 1.
func (e *engine) downgrade() {
	for id, stored := range e.committed {
		p, err := position.Decode(id, stored)
		e.Must(err)
		e.committed[id] = inVersion1(p)
	}
}

func inVersion1(p position.Position) []byte {
	b := p.Cursor.Append([]byte{position.Version1, byte(p.Flags)})
	for _, x := range []uint64{p.Fingerprint.Head, p.Fingerprint.Tail, p.Sum, p.Stamp.Number} {
		b = binary.LittleEndian.AppendUint64(b, x)
	}
	for _, x := range []int64{p.Stamp.Size, p.Stamp.Modified, p.Stamp.ChangeTime, p.MissingSince} {
		b = binary.AppendVarint(b, x)
	}
	return append(b, p.Name...)
}

func TestEncodingIsSetAfterSomeWasRead(t *testing.T) {
	for _, version1 := range []bool{false, true} {
		for _, rotated := range slices.Compact([]bool{false, !version1}) {
			e := newEngine(t, `{path: "in*", format: csv, fields: {k: string}}`)
			e.Write("in", "k,v\nZoë,1\nBob,2\n")
			e.run("Zoë", "Bob")
			if version1 {
				e.downgrade()
			}
			if e.Append("in", "caf\xe9,3\n"); rotated {
				e.Pack("in", "in.1.gz")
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
		e.Write("a.csv", "k;v\në;1.000\n")
		e.start()
		e.pass(0)
		e.output = nil
		e.Append("a.csv", "é;2\n")
		e.configure(`{path: a.csv, ` + c.after + `}`)
		e.runFails(c.refusal)
		e.configure(`{path: a.csv, on_change: continue, ` + c.after + `}`)
		e.run(c.next)
		e.configure(`{path: a.csv, max_record_bytes: 1MiB, ` + c.after + `}`)
		e.Append("a.csv", "é;2\n")
		e.run(c.next)
	}
}

func TestAFieldThatOnlyNewFilesHaveCanBeAdded(t *testing.T) {
	e := newEngine(t, `{path: "*.csv", fields: {k: string}}`)
	e.Write("a.csv", "k\na\n")
	e.run("a")
	e.Write("b.csv", "k,v\nb,1\n")
	e.configure(`{path: "*.csv", fields: {k: string, v: int}}`)
	e.run("b|1")
}

func TestAFileLeftOutOfPathKeepsItsPosition(t *testing.T) {
	e := newEngine(t, `{path: "*.txt"}`)
	e.Write("a.txt", "a\n")
	e.Write("b.txt", "b\n")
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
	e.Write("app.log", "a\nhal")
	e.Link("app.log", "current")
	e.run("a")
	e.configure(followedLog)
	e.start()
	e.poll()
	e.pass(copyWait)
	e.Append("app.log", "f\n")
	e.poll()
	e.expect("half")
}
