package tail

import (
	"fmt"
	"testing"

	"tridentctl/plugins/file/internal/filetest"
)

const followedTraces = `{path: "app.log*", format: lines, follow: true, multiline: '^\d'}`

func TestTheLastRecordIsGivenAfterQuiet(t *testing.T) {
	e := newEngine(t, followedTraces)
	e.Write("app.log", "1\n a\n2\n")
	e.start()
	e.pass(0)
	e.expect("1\n a")
	e.Append("app.log", " b\n")
	e.poll()
	e.pass(writerGrace / 2)
	e.expect()
	e.pass(writerGrace / 2)
	e.expect("2\n b")
	e.run()
}

func TestARecordIsWholeAcrossRotation(t *testing.T) {
	for name, rotate := range map[string]func(filetest.Folder){
		"rename":       func(f filetest.Folder) { f.Rename("app.log", "app.log.1") },
		"copytruncate": func(f filetest.Folder) { f.Copy("app.log", "app.log.1"); f.Write("app.log", "") },
		"gzip":         func(f filetest.Folder) { f.Pack("app.log", "app.log.1.gz") },
	} {
		for _, running := range []bool{true, false} {
			t.Run(fmt.Sprint(name, " running=", running), func(t *testing.T) {
				e := newEngine(t, followedTraces)
				e.Write("app.log", "1\n a\n2\n b\n")
				e.start()
				e.pass(0)
				e.expect("1\n a")
				e.Append("app.log", " c\n")
				rotate(e.Folder)
				e.Append("app.log", "3\n d\n")
				if !running {
					e.start()
				}
				e.poll()
				e.pass(writerGrace)
				e.expectInAnyOrder([]string{"2\n b\n c", "3\n d"})
				e.run()
			})
		}
	}
}
