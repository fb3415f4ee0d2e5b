package position

import (
	"fmt"
	"testing"

	"tridentctl/plugins/file/internal/disk"
)

func FuzzDecodePosition(f *testing.F) {
	at := Position{Name: "b", Sum: 7, Stamp: disk.Stamp{Number: 1, Size: 2, Modified: 3, ChangeTime: 4}, Settings: "\n{}", Since: 5, Target: "c", Flags: Complete}
	at.Cursor.Offset = 9
	f.Add([]byte(at.Encode("a")))
	f.Fuzz(func(t *testing.T, stored []byte) {
		p, err := Decode("a", stored)
		if err != nil || !p.Started() {
			return
		}
		if again, err := Decode("a", p.Encode("a")); err != nil || fmt.Sprint(again) != fmt.Sprint(p) {
			t.Errorf("%v came back as %v, %v", p, again, err)
		}
	})
}
