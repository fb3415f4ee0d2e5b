package format

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/format/text"
)

// Reading ahead must change no row and no place, also if the file turns out shorter than was asked for.
func TestReadingAheadChangesNothing(t *testing.T) {
	in := mustInput(t, people)
	for seed, lineEnd := range []string{"\n", "\r\n", "\r", "\r\n"} {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		file := []byte("name,age" + lineEnd)
		for len(file) < 8*BlockBytes {
			name := strings.Repeat("n", random.IntN(200))
			switch toEdge := BlockBytes - len(file)%BlockBytes; {
			case toEdge > 3 && toEdge < 300 && seed == 1:
				name = strings.Repeat("n", toEdge-3) // the block ends within the line end
			case random.IntN(1500) == 0:
				name = `"` + strings.Repeat("long"+lineEnd, random.IntN(40_000)) + `"`
			}
			file = fmt.Appendf(file, "%s,%c%s", name, "0123456789x"[random.IntN(11)], lineEnd)
		}
		source := strings.NewReader(string(file))
		reader, got := in.NewReader(source, Cursor{}, Origin{Name: "f", Stored: true}), &result{}
		for ended := false; !ended; {
			if from := source.Size() - int64(source.Len()); !reader.HasReadAhead() && random.IntN(3) > 0 {
				to := reader.ReadAhead(source, from, from+1+random.Int64N(4*BlockBytes), func(int64, []byte) {})
				_, _ = source.Seek(to, io.SeekStart)
			}
			piece, err := reader.Next(plugins.Limit{Bytes: []int{0, 0, 1, 100_000}[random.IntN(4)]}, true)
			if ended = errors.Is(err, io.EOF); ended {
				continue
			} else if err != nil {
				t.Fatal(err)
			}
			if at := reader.Cursor(); at.Line != int64(text.CountLines(file[:at.Offset])) {
				t.Fatalf("seed %d: offset %d is not after line %d", seed, at.Offset, at.Line)
			}
			got.err = errors.Join(got.err, piece.Decode(got))
			piece.Release()
		}
		if want := readAll(in, string(file)); !slices.Equal(got.rows, want.rows) || got.messages() != want.messages() {
			t.Errorf("seed %d: %d rows and %d bad records are not the %d and %d of a plain reading", seed, len(got.rows), len(got.bad), len(want.rows), len(want.bad))
		}
	}
}
