package scan

import "testing"

func TestIsASCIISeesAHighBitAtEveryPlace(t *testing.T) {
	for size := range 40 {
		text := make([]byte, size)
		if !IsASCII(text) {
			t.Errorf("%d zeros are not ASCII", size)
		}
		for i := range text {
			if text[i] = 0x80; IsASCII(text) {
				t.Errorf("byte %d of %d was missed", i, size)
			}
			text[i] = 0x7f
		}
	}
}
