package tail

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"tridentctl/plugins/file/internal/position"
	"tridentctl/plugins/format"
)

// numberedLines returns enough lines to be read ahead.
func numberedLines() (lines []string, text string) {
	for i := range 16 * format.BlockBytes / 1000 {
		lines = append(lines, fmt.Sprintf("%0999d", i))
	}
	return lines, strings.Join(lines, "\n") + "\n"
}

func TestAReplayNoticesAChangeAnywhereInALargeBatch(t *testing.T) {
	lines, text := numberedLines()
	const batchBytes = 6*format.BlockBytes + 12_345
	for changed, replayed := range map[int]int{-1: 3, 3*format.BlockBytes + 7: 0, batchBytes + 5000: 1, 12*format.BlockBytes - 1: 1, len(text) - 5000: 2} {
		e := newEngine(t, `{path: in}`)
		e.limit.Bytes = batchBytes
		e.Write("in", text)
		e.start()
		for range 3 {
			e.step()
		}
		if changed >= 0 {
			e.Write("in", text[:changed]+"x"+text[changed+1:])
		}
		if e.start(); len(e.inFlight) != replayed {
			t.Errorf("after a change at %d, %d batches were replayed, want %d", changed, len(e.inFlight), replayed)
		}
		if e.commit(len(e.inFlight)); changed < 0 && !slices.Equal(e.output, lines) {
			t.Errorf("%d rows are not the %d lines", len(e.output), len(lines))
		}
	}
}

func TestABatchThatVersion1ReservedIsReplayed(t *testing.T) {
	_, text := numberedLines()
	e := newEngine(t, `{path: in}`)
	e.Write("in", text)
	e.start()
	e.step()
	m := &e.inFlight[0].moves[0]
	to, err := position.Decode(m.id, m.to)
	e.Must(err)
	to.Sum = xxh3.HashString(text)
	m.to = inVersion1(to)
	if e.start(); len(e.inFlight) != 1 {
		t.Error("it was not")
	}
}
