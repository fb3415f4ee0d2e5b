package folder

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/zeebo/xxh3"
)

// hiddenFolder holds all that is not a part. Its files start with a dot too, and have no format's extension.
const hiddenFolder = ".tridentctl"

// owner tells one sink's files from those of other sinks and other stores in the same folder.
type owner struct{ sink, store string }

func newOwner(sink, storeID string) owner {
	return owner{fmt.Sprintf("%08x", uint32(xxh3.HashString(sink))), fmt.Sprintf("%012x", xxh3.HashString(storeID)>>16)}
}

func (o owner) String() string { return o.sink + "-" + o.store }

// kind is the extension of a file in the hidden folder.
type kind string

const (
	segmentKind   kind = "rows"   // one delivery
	stagedKind    kind = "staged" // the rows of one, which may not have been committed
	markerKind    kind = "done"   // empty; all rows up to its delivery are in parts
	temporaryKind kind = "tmp"    // what a Destination has not finished
)

// hiddenFile is a parsed name.
type hiddenFile struct {
	owner
	delivery uint64
	kind     kind
}

var hiddenName = regexp.MustCompile(`([0-9]+)-([0-9a-f]{8})-([0-9a-f]{12})\b.*\.(rows|staged|done|tmp)$`)

func (o owner) hiddenName(delivery uint64, k kind) string {
	return fmt.Sprintf("%s/.%010d-%s.%s", hiddenFolder, delivery, o, k)
}

// partName names a part after its first block.
func (o owner) partName(delivery uint64, block int, extension string) string {
	return fmt.Sprintf("part-%010d-%07d-%s%s", delivery, block, o, extension)
}

func parseHiddenName(name string) (f hiddenFile, ok bool) {
	m := hiddenName.FindStringSubmatch(name)
	if m == nil {
		return f, false
	}
	delivery, err := strconv.ParseUint(m[1], 10, 64)
	return hiddenFile{owner{m[2], m[3]}, delivery, kind(m[4])}, err == nil
}
