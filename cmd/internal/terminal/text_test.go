package terminal

import "testing"

func TestText(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Escape("a\x1b[2J\tb\n\u009b\u202e\xffé語"), `a\x1b[2J\tb\n\u009b\u202e\xffé語`},
		{EscapeLines("a\r\nb"), "a\\r\nb"},
		{Count(1, "batch", "batches"), "1 batch"},
		{Count(0, "batch", "batches"), "0 batches"},
		{Count(123456, "row", "rows"), "123,456 rows"},
		{Count(1234567, "row", "rows"), "1,234,567 rows"},
		{Scaled(999.4, "B"), "999 B"},
		{Scaled(999.6, "B"), "1.0 kB"},
		{Scaled(34_400_000, "rows/s"), "34M rows/s"},
		{ShellWord("data/a.yaml"), "data/a.yaml"},
		{ShellWord("it's $HOME"), `'it'\''s $HOME'`},
		{ShellWord(""), "''"},
	} {
		if c.got != c.want {
			t.Errorf("got %s, want %s", c.got, c.want)
		}
	}
}

func TestWidth(t *testing.T) {
	for text, want := range map[string]int{"abc": 3, "é": 1, "e\u0301": 1, "日本": 4} {
		if got := Width([]byte(text)); got != want {
			t.Errorf("%q takes %d columns, want %d", text, got, want)
		}
	}
}
