package flink

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"tridentctl/plugins/config"
)

func TestNexmarkTranslatesButForProcessingTime(t *testing.T) {
	for n := range 23 {
		source, err := os.ReadFile(fmt.Sprintf("../../examples/bench/nexmark/q%d.yaml", n))
		if err != nil {
			t.Fatal(err)
		}
		_, diagnostics := translate(strings.ReplaceAll(string(source), "${DATA}", "/data"), nil)
		var got, want string
		for _, d := range diagnostics {
			if d.Severity != config.Note {
				got += fmt.Sprintf("%d: %s", d.Line, d.Message)
			}
		}
		if n == 12 {
			want = "17: Flink drops a window in processing time that is open when input ends"
		}
		if got != want {
			t.Errorf("q%d: got %q, want %q", n, got, want)
		}
	}
}
