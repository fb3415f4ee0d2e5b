package terminal

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheLiveLineGivesWay(t *testing.T) {
	t.Setenv("TERM", "xterm")
	file, err := os.Create(filepath.Join(t.TempDir(), "terminal"))
	if err != nil {
		t.Fatal(err)
	}
	s := &Stream{file: file, screen: &screen{file: file}}
	s.ShowLive("10%")
	_, _ = s.Write([]byte("half a "))
	s.ShowLive("would erase it")
	s.Say("line")
	s.ShowLive("20%")
	s.ShowLive("")
	s.ShowLive("")
	written, _ := os.ReadFile(file.Name())
	if got := strings.ReplaceAll(string(written), eraseLine, "<"); got != "<10%<half a line\n<20%<" {
		t.Errorf("got %q", got)
	}
	if got := cut("a語b", 2); got != "a" {
		t.Errorf("cut to %q", got)
	}
}
