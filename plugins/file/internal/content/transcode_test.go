package content

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"tridentctl/plugins/file/internal/settings"
	"tridentctl/plugins/format"
)

func TestOffsetsAreTranscoded(t *testing.T) {
	input := func(encoding string) *format.Input {
		s, err := settings.Decode("\n{\"encoding\":\""+encoding+"\"}", format.InputOptions)
		if err != nil {
			t.Fatal(err)
		}
		return s.Input
	}
	size := func(in *format.Input, raw string) int64 {
		n, _ := io.Copy(io.Discard, in.Transcode(strings.NewReader(raw)))
		return n
	}
	encodings := []*format.Input{input("utf-8"), input("windows-1252"), input("shift_jis")}
	for _, before := range []string{"\n", "a\n", "é\n", "\x80\x80\n", "\xff\xfea\x00\n\x00", strings.Repeat("Zoë \x82\xa0 \x80\n", 3000)} {
		open := func() (io.ReadCloser, error) {
			return io.NopCloser(bytes.NewBufferString(before + "é and more\n")), nil
		}
		for _, from := range encodings {
			for _, to := range encodings {
				if got, err := TranscodeOffset(open, size(from, before), from, to); err != nil || got != size(to, before) {
					t.Errorf("after %.10q: got %d, %v, want %d", before, got, err, size(to, before))
				}
			}
		}
	}
}
