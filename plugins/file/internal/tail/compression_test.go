package tail

import (
	"encoding/hex"
	"testing"

	"tridentctl/plugins/file/internal/filetest"
)

func TestEveryCutOfAnArchiveIsNoticed(t *testing.T) {
	bzipped, _ := hex.DecodeString("425a68393141592653593c854112000001410000103000200030cc0c7a8271772453850903c8541120")
	for name, packed := range map[string]string{"app.log.1.bz2": string(bzipped), "app.log.1.XZ": filetest.Compress(".xz", "a\nb\n")} {
		e := newEngine(t, logs)
		for size := 1; size < len(packed); size++ {
			e.Write(name, packed[:size])
			e.runFails("ends too early")
		}
		e.Write("app.log", "a\n")
		e.Remove(name)
		e.run("a")
		e.Remove("app.log")
		e.Write(name, packed)
		e.run("b")
		e.Append(name, packed)
		e.run("a", "b")
	}
}

func TestAWrongChecksumCastsDoubtOnTheRowsBeforeIt(t *testing.T) {
	e := newEngine(t, logs)
	packed := []byte(filetest.Compress(".gz", "a\nb\n"))
	packed[len(packed)-8]++
	e.Write("app.log.1.gz", string(packed))
	e.runFails("state rebuild")
}
