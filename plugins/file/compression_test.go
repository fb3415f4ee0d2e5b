package file

import (
	"encoding/hex"
	"testing"
)

func TestEveryCutOfAnArchiveIsNoticed(t *testing.T) {
	bzipped, _ := hex.DecodeString("425a68393141592653593c854112000001410000103000200030cc0c7a8271772453850903c8541120")
	for name, packed := range map[string]string{"app.log.1.bz2": string(bzipped), "app.log.1.XZ": compress(".xz", "a\nb\n")} {
		e := newEngine(t, logs)
		for size := 1; size < len(packed); size++ {
			e.write(name, packed[:size])
			e.runFails("ends too early")
		}
		e.write("app.log", "a\n")
		e.remove(name)
		e.run("a")
		e.remove("app.log")
		e.write(name, packed)
		e.run("b")
		e.append(name, packed)
		e.run("a", "b")
	}
}
