package record

import "testing"

func TestCellScanner(t *testing.T) {
	for text, want := range map[string][2]bool{
		"a,\"b, \"\" \"\n5\" pipe,c\r\n": {false, false},
		"a,\"b\"\"\nc\"\n":               {true, false},
		"a, \"b\nc\"\n":                  {true, true},
		"a ,b\n":                         {false, true},
		"#,\"open\na,b\n":                {false, false},
	} {
		l := layout{delimiter: ","}
		scanner := cellScanner{layout: &l, comment: '#', atStart: true, atLineStart: true}
		for i := range len(text) {
			_, _ = scanner.Write([]byte{text[i]})
		}
		if got := [2]bool{l.spansLines != "", l.isPadded}; got != want {
			t.Errorf("%q: line ends and padding are %v, want %v", text, got, want)
		}
	}
}
