package glob

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"tridentctl/plugins/file/compression"
)

var (
	digits = regexp.MustCompile(`[0-9]+`)
	// generation matches the number that logrotate gives a copy, which rises with its age.
	generation = regexp.MustCompile(`^\.[0-9]{1,3}$`)
)

// Age is a file's place in the order in which files were written, as far as names tell it.
type Age struct {
	stem string // the name of the file, or of the one that it is a rotated copy of
	rank int    // below 0 for a copy
	name string
}

// AgeOf orders the numbers in names by value, so that part-2 comes before part-10, and puts
// rotated copies, the oldest first, before the file that they are copies of if that is listed.
func AgeOf(name string, isListed func(name string) bool) Age {
	age := Age{stem: sortable(name), name: sortable(name)}
	plain := compression.Trim(name)
	suffix := RotatedSuffix.FindString(plain)
	if stem := strings.TrimSuffix(plain, suffix); suffix != "" && isListed(stem) {
		age.stem, age.rank = sortable(stem), -1
		if generation.MatchString(suffix) {
			n, _ := strconv.Atoi(suffix[1:])
			age.rank -= n
		}
	}
	return age
}

// IsCopy reports whether the name is that of a rotated copy of a listed file.
func (a Age) IsCopy() bool { return a.rank < 0 }

// Compare puts the older first.
func (a Age) Compare(b Age) int {
	return cmp.Or(cmp.Compare(a.stem, b.stem), cmp.Compare(a.rank, b.rank), cmp.Compare(a.name, b.name))
}

// sortable puts the length of each number before it.
func sortable(name string) string {
	return digits.ReplaceAllStringFunc(name, func(number string) string {
		number = strings.TrimLeft(number, "0")
		return "0" + string(rune(len(number))) + number
	})
}
