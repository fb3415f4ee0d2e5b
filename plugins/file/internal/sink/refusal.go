package sink

import (
	"errors"
	"fmt"
	"strings"
)

// conflict is a way in which an appended file can disagree with the store.
type conflict uint8

const (
	conflictForeign conflict = iota
	conflictMissing
	conflictChanged
	conflictLonger
	conflictHeadings
)

// refuse explains why nothing is written, and what the user can do. Length is what was delivered.
func (d destination) refuse(what conflict, length int64) error {
	const (
		newPath = "set the sink's path to a new file, which gets the rows from here on"
		restore = "put the file back as it was"
		rebuild = "move the file away, if it is there, and run `tridentctl state reset` to read all input and write all rows again; " +
			"rows from input that is gone are then only in the old file"
	)
	var problem string
	var ways []string
	switch what {
	case conflictForeign:
		problem = "already holds data that this state did not write, as after `state reset` or an --ephemeral run"
		ways = []string{"move the file away, and keep it if its rows came from input that is gone", "set the sink's path to a new file"}
	case conflictMissing:
		problem = fmt.Sprintf("is gone, though %d bytes were written to it", length)
		ways = []string{"put the file back, or set the sink's path to where it is now", newPath, rebuild}
	case conflictChanged:
		problem = fmt.Sprintf("was truncated, edited or replaced after %d bytes were written to it", length)
		ways = []string{restore, newPath, rebuild}
	case conflictLonger:
		problem = fmt.Sprintf("holds more than the %d bytes that this state wrote: something else appended to it, or the state is from a backup", length)
		ways = []string{fmt.Sprintf("keep a copy, and cut the file back: truncate -s %d %s", length, shellWord(d.path)), newPath, rebuild}
	case conflictHeadings:
		problem = "was begun with other columns or another format than the sink now writes"
		ways = []string{"undo the change to the topology", newPath, rebuild}
	}
	return errors.New(d.path + " " + problem + ". The file was left as it is. Either:\n  - " + strings.Join(ways, "\n  - "))
}

// shellWord quotes a path so that a shell passes it on as a file name.
func shellWord(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
