package tail

import (
	"strings"
	"testing"
	"time"

	"tridentctl/plugins/file/internal/filetest"
)

// eachWay runs a test with a spout that keeps running, one that is started anew for each look, and one without follow.
func eachWay(t *testing.T, path string, test func(e *engine, look func())) {
	for _, way := range []string{"running", "drained", "unfollowed"} {
		t.Run(way, func(t *testing.T) {
			e := newEngine(t, `{format: lines, path: "`+path+`", follow: `+map[bool]string{true: "false", false: "true"}[way == "unfollowed"]+`}`)
			e.drain = way == "drained"
			test(e, func() {
				if way != "running" || e.source == nil {
					e.start()
				}
				e.poll()
			})
		})
	}
}

func TestALongerVersionArrivesByATemporaryFile(t *testing.T) {
	old, added := filetest.Numbered("line", 0, 400), filetest.Numbered("line", 400, 900)
	for _, name := range []string{".app.log.Ab12Cd", ".app.log.abcdef", "sedX1yZ2a", "#app.log#", "app.log___jb_tmp___"} {
		eachWay(t, "*", func(e *engine, look func()) {
			e.Write("app.log", old)
			look()
			e.Write(name, old+added)
			look()
			e.pass(time.Hour)
			e.Rename(name, "app.log")
			look()
			e.expect(filetest.LinesOf(old + added)...)
		})
	}
}

func TestOnlyToolsFilesAreLeftOut(t *testing.T) {
	e := newEngine(t, `{path: ["*", "b.log~"], format: lines}`)
	read := []string{".a.log.202601", ".events.ndjson", "b.log", "b.log~", "c.log", "d.log~", "sedReport", "sediments"}
	for _, name := range append([]string{".c.log.swp", "c.log~", ".new.log.aB3dEf"}, read...) {
		e.Write(name, name+"\n")
	}
	e.run(read...)
	e.expectLog("are not read", ".c.log.swp", "c.log~", ".new.log.aB3dEf")
}

func TestALongerCopyWaitsToBeRenamed(t *testing.T) {
	e := newEngine(t, followedLogs)
	e.Write("app.log", "a\nb\n")
	e.start()
	e.poll()
	e.Write("app.log.new", "a\nb\nc\n")
	e.poll()
	e.pass(time.Second)
	e.Rename("app.log.new", "app.log")
	e.poll()
	e.expect("a", "b", "c")
	e.expectLog()
}

func TestACopyThatStaysIsWarnedOf(t *testing.T) {
	eachWay(t, "*", func(e *engine, look func()) {
		e.Write("app.log", "a\nb\n")
		look()
		e.Write("copy", "a\nb\nc\n")
		look()
		e.pass(copyWait)
		e.expect("a", "b", "a", "b", "c")
		e.expectLog("counted twice", "copy")
	})
}

func TestAnEditedVersionIsWarnedOf(t *testing.T) {
	old := filetest.Numbered("line", 0, 400)
	for name, replace := range map[string]func(f filetest.Folder, text string){
		"sed -i":     func(f filetest.Folder, text string) { f.Write("tmp", text); f.Rename("tmp", "app.log") },
		"sed -i.bak": func(f filetest.Folder, text string) { f.Rename("app.log", "app.log.bak"); f.Write("app.log", text) },
		"emacs":      func(f filetest.Folder, text string) { f.Rename("app.log", "app.log~"); f.Write("app.log", text) },
		"cp":         func(f filetest.Folder, text string) { f.Write("app.log", text) },
	} {
		for _, edited := range []string{strings.ToUpper(old), strings.Replace(old, "line 300\n", "", 1)} {
			for _, path := range []string{"app.log", "app.log*"} {
				t.Run(name, func(t *testing.T) {
					eachWay(t, path, func(e *engine, look func()) {
						e.Write("app.log", old)
						look()
						replace(e.Folder, edited)
						look()
						if !e.drain {
							e.pass(copyWait)
						}
						e.expect(filetest.LinesOf(old + edited)...)
						e.expectLog("counted twice", "app.log")
					})
				})
			}
		}
	}
}

func TestAnEditOfAFileThatWasMovedAsideIsWarnedOf(t *testing.T) {
	eachWay(t, "app.log", func(e *engine, look func()) {
		e.Write("app.log", "a\nb\n")
		look()
		e.Rename("app.log", "aside")
		e.Write("app.log", "first\na\nb\n")
		look()
		e.expectLog("counted twice")
	})
}

func TestAReplacementFinishesAHalfWrittenLine(t *testing.T) {
	for _, whole := range []string{"", "a\n"} {
		e := newEngine(t, followedLog)
		e.Write("app.log", whole+"hal")
		e.start()
		e.poll()
		e.Write("tmp", whole+"half\n")
		e.Rename("tmp", "app.log")
		e.poll()
		e.pass(copyWait)
		e.expect(filetest.LinesOf(whole + "half\n")...)
		e.expectLog()
	}
}

func TestAShortenedLogThatKeepsGrowingIsRead(t *testing.T) {
	e := newEngine(t, followedLog)
	e.Write("app.log", filetest.Numbered("line", 0, 5000))
	e.start()
	e.poll()
	e.output = nil
	e.Write("app.log", filetest.Numbered("line", 0, 1000))
	for range 8 {
		e.Append("app.log", "new\n")
		e.pass(time.Second)
	}
	e.expect(filetest.LinesOf(filetest.Numbered("line", 0, 1000) + strings.Repeat("new\n", 8))...)
}

func TestRotationBehindALink(t *testing.T) {
	for name, rotate := range map[string]func(filetest.Folder){
		"rename":       func(f filetest.Folder) { f.Rename("pods/0.log", "pods/0.log.1") },
		"copytruncate": func(f filetest.Folder) { f.Copy("pods/0.log", "pods/0.log.1"); f.Write("pods/0.log", "") },
		"compress":     func(f filetest.Folder) { f.Pack("pods/0.log", "pods/0.log.20260102-030405.xz") },
		"new target": func(f filetest.Folder) {
			f.Remove("in/x.log")
			f.Write("other/1.log", "")
			f.Link("../other/1.log", "in/x.log")
		},
		"new folder": func(f filetest.Folder) { f.Remove("in"); f.Write("other/x.log", ""); f.Link("other", "in") },
	} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, "in/*.log", func(e *engine, look func()) {
				e.Write("pods/0.log", "a\n")
				e.Write("links/other", "")
				e.Link("links", "in")
				e.Link("../pods/0.log", "in/x.log")
				look()
				e.Append("in/x.log", "b\n")
				rotate(e.Folder)
				e.Append("in/x.log", "c\n")
				look()
				look()
				e.expect("a", "b", "c")
				e.run()
			})
		})
	}
}

func TestRotationsThatWereNeverSeenAreNamed(t *testing.T) {
	e := newEngine(t, followedLog)
	e.Write("app.log", "a\n")
	e.Age("app.log", time.Hour)
	e.run("a")
	e.Rename("app.log", "app.log.2")
	e.Write("app.log.1", "b\n")
	e.Write("app.log", "c\n")
	e.run("c")
	e.expectLog("are not read", "app.log.1")
	e.configure(`{path: [app.log, app.log.1], format: lines, follow: true}`)
	e.run("b")
}
