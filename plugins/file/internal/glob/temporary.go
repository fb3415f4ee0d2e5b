package glob

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tridentctl/plugins/file/compression"
)

var (
	// randomName matches what rsync, GNU sed -i and GNOME's editors write before they rename it into place.
	randomName = regexp.MustCompile(`^(?:\..+\..+\.|sed|\.goutputstream-)([A-Za-z0-9]{6})$`)
	// companionName matches what rsync and editors keep beside a file. One of its groups is that file's name.
	companionName = regexp.MustCompile(`^(?:\.(.+)\.(?:[A-Za-z0-9]{6}|sw[a-p]|kate-swp)|#(.+)#|(.+)(?:~|___jb_(?:tmp|old)___))$`)
	// RotatedSuffix matches what rotation adds to a name, as in app.log.1 or app.log-20260102.
	RotatedSuffix = regexp.MustCompile(`[._-][0-9][0-9._-]*$`)
)

// BackupSuffixes are what editors and sed -i add to the name of the version that they replace.
var BackupSuffixes = []string{"~", ".bak", ".orig"}

// HasBackupSuffix reports whether a name is like app.log~ or app.log.bak.
func HasBackupSuffix(name string) bool {
	return slices.ContainsFunc(BackupSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// HasRotatedSuffix reports whether a name is like app.log.1 or app.log-20260102.gz.
func HasRotatedSuffix(name string) bool { return RotatedSuffix.MatchString(compression.Trim(name)) }

// IsTemporary reports whether a path is named as a tool's working copy, rather than as input.
func IsTemporary(path string, isListed func(path string) bool) bool {
	folder, name := filepath.Split(path)
	if !strings.ContainsAny(name[:1], ".#") && !strings.HasPrefix(name, "sed") && !strings.ContainsAny(name[len(name)-1:], "~_") {
		return false // as for nearly every file, at less cost than the expressions
	}
	// A capital after the first letter tells random characters from a word or a date.
	if m := randomName.FindStringSubmatch(name); m != nil && m[1][1:] != strings.ToLower(m[1][1:]) {
		return true
	}
	m := companionName.FindStringSubmatch(name)
	return m != nil && isListed(folder+strings.Join(m[1:], ""))
}
