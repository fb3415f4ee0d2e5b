package tail

import (
	"fmt"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/file/internal/filetest"
)

// readAll takes every piece without decoding it, and leaves the positions in e.committed.
func (e *engine) readAll() {
	e.start()
	for more := true; more; {
		listing, err := e.source.Partitions(e.T.Context(), e.committed)
		e.Must(err)
		limit := e.limit
		more = false
		for _, p := range listing.Partitions {
			if p.Progress != plugins.Ready || limit.Bytes <= 0 {
				continue
			}
			emission, err := e.source.Emit(e.T.Context(), p.ID, e.committed[p.ID], limit)
			e.Must(err)
			for _, piece := range emission.Pieces {
				limit.Bytes -= piece.Size()
				piece.Release()
			}
			e.committed[p.ID], more = emission.To, true
		}
	}
}

func BenchmarkOneBigFile(b *testing.B) {
	text := strings.Repeat(filetest.Numbered("some words on a line", 0, 100_000), 40)
	for _, name := range []string{"app.log", "app.log.gz"} {
		b.Run(name, func(b *testing.B) {
			e := newEngine(b, logs)
			if e.Write(name, text); name != "app.log" {
				e.Write(name, filetest.Compress(name, text))
			}
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				clear(e.committed)
				e.readAll()
			}
		})
	}
}

func BenchmarkTwentyThousandFiles(b *testing.B) {
	e := newEngine(b, `{path: "**/*.txt"}`)
	for i := range 20_000 {
		e.Write(fmt.Sprintf("%d/%d.txt", i%100, i), filetest.Numbered("header", 0, 200)+filetest.Numbered("line", i, i+50))
	}
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			clear(e.committed)
			e.readAll()
		}
	})
	b.Run("unchanged", func(b *testing.B) {
		e.readAll()
		for b.Loop() {
			e.readAll()
		}
	})
	b.Run("appended line", func(b *testing.B) {
		e.configure(`{path: "**/*.txt", follow: true}`)
		e.stop()
		woken := e.live()
		for b.Loop() {
			e.output = nil
			e.Append("7/7.txt", "line\n")
			e.awaitRows(woken, 1)
		}
	})
}
