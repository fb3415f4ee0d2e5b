package file

import (
	"os"
	"strings"
	"testing"
	"time"
)

func (f folder) link(target, name string) { f.must(os.Symlink(target, f.path(name))) }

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
	old, added := numbered("line", 0, 400), numbered("line", 400, 900)
	for _, name := range []string{".app.log.Ab12Cd", ".app.log.abcdef", "sedX1yZ2a", "#app.log#", "app.log___jb_tmp___"} {
		eachWay(t, "*", func(e *engine, look func()) {
			e.write("app.log", old)
			look()
			e.write(name, old+added)
			look()
			e.pass(time.Hour)
			e.rename(name, "app.log")
			look()
			e.expect(linesOf(old + added)...)
		})
	}
}

func TestOnlyToolsFilesAreLeftOut(t *testing.T) {
	e := newEngine(t, `{path: ["*", "b.log~"], format: lines}`)
	read := []string{".a.log.202601", ".events.ndjson", "b.log", "b.log~", "c.log", "d.log~", "sedReport", "sediments"}
	for _, name := range append([]string{".c.log.swp", "c.log~", ".new.log.aB3dEf"}, read...) {
		e.write(name, name+"\n")
	}
	e.run(read...)
	e.expectLog("are not read", ".c.log.swp", "c.log~", ".new.log.aB3dEf")
}

func TestALongerCopyWaitsToBeRenamed(t *testing.T) {
	e := newEngine(t, followedLogs)
	e.write("app.log", "a\nb\n")
	e.start()
	e.poll()
	e.write("app.log.new", "a\nb\nc\n")
	e.poll()
	e.pass(time.Second)
	e.rename("app.log.new", "app.log")
	e.poll()
	e.expect("a", "b", "c")
	e.expectLog()
}

func TestACopyThatStaysIsWarnedOf(t *testing.T) {
	eachWay(t, "*", func(e *engine, look func()) {
		e.write("app.log", "a\nb\n")
		look()
		e.write("copy", "a\nb\nc\n")
		look()
		e.pass(copyWait)
		e.expect("a", "b", "a", "b", "c")
		e.expectLog("counted twice", "copy")
	})
}

func TestAnEditedVersionIsWarnedOf(t *testing.T) {
	old := numbered("line", 0, 400)
	for name, replace := range map[string]func(f folder, text string){
		"sed -i":     func(f folder, text string) { f.write("tmp", text); f.rename("tmp", "app.log") },
		"sed -i.bak": func(f folder, text string) { f.rename("app.log", "app.log.bak"); f.write("app.log", text) },
		"emacs":      func(f folder, text string) { f.rename("app.log", "app.log~"); f.write("app.log", text) },
		"cp":         func(f folder, text string) { f.write("app.log", text) },
	} {
		for _, edited := range []string{strings.ToUpper(old), strings.Replace(old, "line 300\n", "", 1)} {
			for _, path := range []string{"app.log", "app.log*"} {
				t.Run(name, func(t *testing.T) {
					eachWay(t, path, func(e *engine, look func()) {
						e.write("app.log", old)
						look()
						replace(e.folder, edited)
						look()
						if !e.drain {
							e.pass(copyWait)
						}
						e.expect(linesOf(old + edited)...)
						e.expectLog("counted twice", "app.log")
					})
				})
			}
		}
	}
}

func TestAnEditOfAFileThatWasMovedAsideIsWarnedOf(t *testing.T) {
	eachWay(t, "app.log", func(e *engine, look func()) {
		e.write("app.log", "a\nb\n")
		look()
		e.rename("app.log", "aside")
		e.write("app.log", "first\na\nb\n")
		look()
		e.expectLog("counted twice")
	})
}

func TestAReplacementFinishesAHalfWrittenLine(t *testing.T) {
	for _, whole := range []string{"", "a\n"} {
		e := newEngine(t, followedLog)
		e.write("app.log", whole+"hal")
		e.start()
		e.poll()
		e.write("tmp", whole+"half\n")
		e.rename("tmp", "app.log")
		e.poll()
		e.pass(copyWait)
		e.expect(linesOf(whole + "half\n")...)
		e.expectLog()
	}
}

func TestAShortenedLogThatKeepsGrowingIsRead(t *testing.T) {
	e := newEngine(t, followedLog)
	e.write("app.log", numbered("line", 0, 5000))
	e.start()
	e.poll()
	e.output = nil
	e.write("app.log", numbered("line", 0, 1000))
	for range 8 {
		e.append("app.log", "new\n")
		e.pass(time.Second)
	}
	e.expect(linesOf(numbered("line", 0, 1000) + strings.Repeat("new\n", 8))...)
}

func TestRotationBehindALink(t *testing.T) {
	for name, rotate := range map[string]func(folder){
		"rename":       func(f folder) { f.rename("pods/0.log", "pods/0.log.1") },
		"copytruncate": func(f folder) { f.copy("pods/0.log", "pods/0.log.1"); f.write("pods/0.log", "") },
		"compress":     func(f folder) { f.pack("pods/0.log", "pods/0.log.20260102-030405.xz") },
		"new target":   func(f folder) { f.remove("in/x.log"); f.write("other/1.log", ""); f.link("../other/1.log", "in/x.log") },
		"new folder":   func(f folder) { f.remove("in"); f.write("other/x.log", ""); f.link("other", "in") },
	} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, "in/*.log", func(e *engine, look func()) {
				e.write("pods/0.log", "a\n")
				e.write("links/other", "")
				e.link("links", "in")
				e.link("../pods/0.log", "in/x.log")
				look()
				e.append("in/x.log", "b\n")
				rotate(e.folder)
				e.append("in/x.log", "c\n")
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
	e.write("app.log", "a\n")
	e.age("app.log", time.Hour)
	e.run("a")
	e.rename("app.log", "app.log.2")
	e.write("app.log.1", "b\n")
	e.write("app.log", "c\n")
	e.run("c")
	e.expectLog("are not read", "app.log.1")
	e.configure(`{path: [app.log, app.log.1], format: lines, follow: true}`)
	e.run("b")
}
