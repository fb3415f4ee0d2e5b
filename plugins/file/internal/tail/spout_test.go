package tail

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/file/internal/filetest"
	"tridentctl/plugins/file/internal/records"
)

const (
	logs         = `{path: "app.log*", format: lines}`
	followedLogs = `{path: "app.log*", format: lines, follow: true}`
	followedLog  = `{path: app.log, format: lines, follow: true}`
)

func TestGlobsReadEachFileOnceInNameOrder(t *testing.T) {
	e := newEngine(t, `{path: ["**/*.txt", b.txt, "x[1]/*.dat", "r[2].dat", "{m,n}/k.dat"], format: lines}`)
	for _, name := range []string{"b.txt", "a/z.txt", "a/.h.txt", "dir.txt/c.txt", "x[1]/d.dat", "r[2].dat", "n/k.dat", ".tridentctl/s.txt", "other.md"} {
		e.Write(name, name+"\n")
	}
	e.Write("empty.txt", "")
	e.Must(os.Symlink("b.txt", e.Path("link.txt")))
	e.Must(os.Link(e.Path("b.txt"), e.Path("hard.txt")))
	e.Must(os.Symlink("nowhere", e.Path("broken.txt")))
	e.Must(os.Symlink("..", e.Path("a/loop")))
	e.run("a/.h.txt", "a/z.txt", "b.txt", "dir.txt/c.txt", "n/k.dat", "r[2].dat", "x[1]/d.dat")
	e.run()
	e.expectLog()
}

func TestPathThatMatchesNothing(t *testing.T) {
	e := newEngine(t, `{path: [a.txt, "in/*.txt"]}`)
	e.Write("a.txt", "a\n")
	e.runFails("no file matches " + e.Path("in/*.txt"))
	e.Write("in/b.txt", "b\n")
	e.run("a", "b")
	e.Remove("in/b.txt")
	e.runFails("no file matches")
	e.configure(`{path: in, format: lines}`)
	e.runFails(`is a folder; to read its files, write "in/*"`)
	e.configure(`{path: "none/*.txt", follow: true}`)
	e.run()
}

func TestMistakesInDefinitions(t *testing.T) {
	f := filetest.NewFolder(t)
	for yaml, want := range map[string]string{
		`{path: "a[.txt"}`:          "not a valid glob",
		`{path: [], format: lines}`: "names no file",
	} {
		def, doc := f.Parse(Options, yaml)
		Configure(def)
		if got := fmt.Sprint(doc.Diagnostics()); !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want %q", yaml, got, want)
		}
	}
}

func TestRunningAgainReadsOnlyWhatIsNew(t *testing.T) {
	e := newEngine(t, `{path: "*.csv", fields: {n: int, at: {meta: path}, offset: {meta: offset}}}`)
	e.Write("a.csv", "x;N\n0;1\n")
	e.run("1|a.csv|4")
	e.Append("a.csv", "0;2\n0;oops\n")
	e.start()
	e.pass(0)
	if len(e.output) != 2 || e.output[0] != "2|a.csv|8" || !strings.HasPrefix(e.output[1], "!"+e.Path("a.csv")+":4: ") {
		t.Fatalf("got %q", e.output)
	}
	e.output, e.batches = nil, 0
	if e.run(); e.batches != 0 {
		t.Error("a run over unchanged files made a batch")
	}
	e.Write("b.csv", "wrong\n1\n")
	e.runFails(e.Path("b.csv") + ": ")
}

func TestLimits(t *testing.T) {
	for _, name := range []string{"app.log", "app.log.gz", "app.log.zst"} {
		e := newEngine(t, logs)
		text := filetest.Numbered("line", 0, 60_000)
		if name == "app.log" {
			e.Write(name, text)
		} else {
			e.Write(name, filetest.Compress(name, text))
		}
		e.start()
		e.limit = plugins.Limit{Bytes: 1 << 20, Rows: 7}
		e.step()
		e.commit(1)
		e.expect(filetest.LinesOf(text)[:7]...)
		first := e.source.files[0].reading
		e.limit = plugins.Limit{Bytes: 100_000}
		e.step()
		e.step()
		if first == nil || e.source.files[0].reading != first {
			t.Errorf("%s was opened again between batches", name)
		}
		e.run(filetest.LinesOf(text)[7:]...)
		e.run()
	}
}

func TestOtherEncodingsResume(t *testing.T) {
	e := newEngine(t, followedLogs)
	e.Write("app.log", "\xff\xfe\xe9\x00\n\x00b")
	e.start()
	e.poll()
	e.expect("é")
	e.Append("app.log", "\x00\n\x00")
	e.poll()
	e.expect("b")
	e.Append("app.log", "c\x00\n\x00")
	e.run("c")
}

func TestFinishedArchiveIsNotDecompressedAgain(t *testing.T) {
	e := newEngine(t, logs)
	text := filetest.Numbered("line", 0, 50_000)
	packed := filetest.Compress(".gz", text)
	e.Write("app.log.1.gz", packed)
	e.run(filetest.LinesOf(text)...)
	// Damage that only decompressing all of it would find.
	info, err := os.Stat(e.Path("app.log.1.gz"))
	e.Must(err)
	e.Put("app.log.1.gz", packed[:len(packed)-100]+strings.Repeat("x", 100), 0)
	e.Must(os.Chtimes(e.Path("app.log.1.gz"), time.Time{}, info.ModTime()))
	e.Rename("app.log.1.gz", "app.log.2.gz")
	e.run()
}

func TestHalfWrittenArchive(t *testing.T) {
	text := filetest.Numbered("line", 0, 30_000)
	for _, name := range []string{"app.log.gz", "app.log.zst"} {
		packed := filetest.Compress(name, text)
		e := newEngine(t, logs)
		e.Write(name, packed[:len(packed)-2])
		e.runFails(name + ": the file ends too early")
		e.Write(name, text)
		e.runFails(name + ": damaged")

		e = newEngine(t, followedLogs)
		e.start()
		written := 0
		for _, size := range []int{0, 3, 40, len(packed) / 2, len(packed) - 2, len(packed)} {
			e.Append(name, packed[written:size])
			written = size
			e.poll()
			e.pass(copyWait)
		}
		e.expect(filetest.LinesOf(text)...)
	}
}

func TestLastLineWithoutNewline(t *testing.T) {
	for _, c := range []struct{ first, then, want string }{
		{"a", "\nb\n", "b"}, {"a", "\r\nb", "b"}, {"a\r", "\nb\n", "b"}, {"a\r", "b\r", "b"}, {"a\n", "b", "b"},
	} {
		e := newEngine(t, logs)
		e.Write("app.log", c.first)
		e.run("a")
		e.Append("app.log", c.then)
		e.start()
		e.step()
		e.run(c.want)
	}

	e := newEngine(t, `{path: a.csv, fields: {n: int}}`)
	e.Write("a.csv", "n\n12")
	e.run("12")
	e.Append("a.csv", "34\n5\n")
	e.run("!"+e.Path("a.csv")+":2: "+records.ErrContinued.Error(), "5")
}

func TestFollowWaitsForTheEndOfALine(t *testing.T) {
	e := newEngine(t, followedLogs)
	e.Write("app.log", "one\ntw")
	e.start()
	e.pass(time.Hour)
	e.expect("one")
	e.Append("app.log", "o\nthr")
	e.poll()
	e.expect("two")
	e.Rename("app.log", "app.log.1")
	e.poll()
	e.Append("app.log.1", "ee\nfour")
	e.poll()
	e.expect("three")
	e.pass(writerGrace)
	e.expect("four")
}

func TestStartLatest(t *testing.T) {
	const latest = `{path: "*.csv", fields: {n: int}, follow: true, start: latest}`
	e := newEngine(t, latest)
	e.Write("a.csv", "x,n\n0,1\n0,2")
	e.Copy("a.csv", "b.csv")
	e.start()
	e.step()
	e.Append("a.csv", "2\n")
	e.Write("c.csv", "n\n3\n")
	e.run("22", "3")

	e = newEngine(t, latest)
	e.run()
	e.Write("a.csv", "n\n1\n")
	e.run("1")
}

func TestSettle(t *testing.T) {
	e := newEngine(t, `{path: "*", format: lines, settle: 1m}`)
	e.Write("new", "n\n")
	e.Write("half.gz", filetest.Compress(".gz", "h\n")[:12])
	e.Write("old", "o\n")
	e.Age("old", time.Hour)
	e.run("o")
	e.configure(`{path: "*", format: lines, settle: 1m, follow: true}`)
	e.start()
	e.pass(50 * time.Second)
	e.expect()
	e.pass(11 * time.Second)
	e.expect("n")
}

func TestReplayNoticesChangedInput(t *testing.T) {
	e := newEngine(t, logs)
	text := filetest.Numbered("line", 0, 5000)
	e.Write("app.log", text)
	e.start()
	e.step()
	e.Rename("app.log", "app.log.1")
	if e.start(); len(e.inFlight) != 1 {
		t.Fatal("a renamed file was not replayed")
	}
	edited := strings.Replace(text, "line 2500", "LINE 2500", 1)
	e.Write("app.log.1", edited)
	e.run(filetest.LinesOf(edited)...)
}

func TestEditInTheMiddleIsWarnedOf(t *testing.T) {
	e := newEngine(t, logs)
	text := filetest.Numbered("line", 0, 5000)
	e.Write("app.log", text)
	e.Age("app.log", time.Hour)
	e.run(filetest.LinesOf(text)...)
	e.Write("app.log", strings.Replace(text, "line 2500", "LINE 2500", 1))
	e.run()
	e.expectLog("not read again", "app.log")
	e.run()
	e.expectLog()
}

func TestVanishedInputIsReportedByName(t *testing.T) {
	e := newEngine(t, `{path: "*.txt"}`)
	e.Write("a.txt", filetest.Numbered("a", 0, 20_000))
	e.Write("b.txt", "b\n")
	e.Write("c.txt", "c\n")
	e.limit.Bytes = 4
	e.start()
	e.step()
	e.commit(1)
	e.start()
	_, err := e.source.Partitions(t.Context(), e.positions)
	e.Must(err)
	e.Remove("a.txt")
	e.Remove("b.txt")
	e.pass(0)
	e.expect("a 0", "c")
	e.expectLog("before all of it was read", "a.txt", "vanished before it was read", "b.txt")
	e.run()
	e.expectLog()
}

func TestAbsentFilesAreRememberedThenForgotten(t *testing.T) {
	e := newEngine(t, `{path: "*/*.txt", follow: true}`)
	e.Write("here/a.txt", "a\n")
	e.Write("here/b.txt", "b\n")
	e.Write("mount/c.txt", "c\n")
	e.run("a", "b", "c")
	e.Remove("here/b.txt")
	e.Remove("mount/c.txt")
	e.start()
	e.poll()
	e.expectLog("gone", "b.txt", "c.txt")
	e.pass(keepMissing - time.Hour)
	if len(e.committed) != 3 {
		t.Fatalf("%d positions, want 3", len(e.committed))
	}
	e.pass(2 * time.Hour)
	if len(e.committed) != 2 {
		t.Fatalf("%d positions, want 2", len(e.committed))
	}
	e.Write("mount/c.txt", "c\nd\n")
	e.poll()
	e.expect("d")
}

func openDescriptors(t *testing.T) int {
	t.Helper()
	entries, err := os.ReadDir("/dev/fd")
	if err != nil {
		t.Skip(err)
	}
	return len(entries)
}

func TestManyAlikeFilesAcrossKills(t *testing.T) {
	e := newEngine(t, `{path: "**/*.go", format: lines, follow: true}`)
	var want []string
	for i := range 600 {
		text := filetest.Numbered("// a long line of the licence, which every file begins with", 0, 20) + filetest.Numbered("code", 0, i%7)
		e.Write(fmt.Sprintf("p%d/f%d.go", i%20, i), text)
		want = append(want, filetest.LinesOf(text)...)
	}
	before := openDescriptors(t)
	e.limit = plugins.Limit{Bytes: 100_000, Rows: 15}
	for range 4 {
		e.start()
		e.source.budget = 8
		e.clock.time = e.clock.time.Add(2 * copyWait)
		e.step()
		e.step()
		e.commit(1)
	}
	if open := openDescriptors(t) - before; open > 2*8+1 {
		t.Errorf("%d descriptors are open", open)
	}
	e.pass(0)
	e.expectInAnyOrder(want)
	if e.stop(); openDescriptors(t) != before {
		t.Error("descriptors were left open")
	}
}

func TestFullyReadFilesAreLeftOutOfListings(t *testing.T) {
	e := newEngine(t, `{path: "*.txt", follow: true}`)
	e.omits = true
	for i := range 100 {
		e.Write(fmt.Sprintf("%02d.txt", i), fmt.Sprintln(i))
	}
	woken := e.live()
	e.step()
	e.output = nil
	e.Append("42.txt", "a\nb\n")
	e.limit.Rows = 1
	for len(e.inFlight) == 0 {
		<-woken
		e.step()
	}
	listing, err := e.source.Partitions(t.Context(), e.positions)
	e.Must(err)
	if len(listing.Partitions) != 1 || len(e.source.active) != 1 || listing.Places[0] != 42 {
		t.Errorf("listed %v at %v, after looking at %d files", listing.Partitions, listing.Places, len(e.source.active))
	}
	e.rewind()
	e.awaitRows(woken, 2)
	e.expect("a", "b")
}
