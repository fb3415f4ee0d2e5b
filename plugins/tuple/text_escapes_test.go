package tuple

import (
	"bytes"
	"testing"
)

func TestEveryByteThatNeedsAnEscapeIsFound(t *testing.T) {
	for c := range 256 {
		for _, around := range []string{"a", " ", "#", "é"} {
			for before := range 18 {
				text := append(append(bytes.Repeat([]byte(around), before), byte(c)), bytes.Repeat([]byte(around), 17-before)...)
				if want := c < ' ' || c == '"' || c == '\\' || c >= 0x80; needsEscapes(text) != want {
					t.Fatalf("%q needs escapes: got %v", text, !want)
				}
			}
		}
	}
}
