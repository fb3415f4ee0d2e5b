package field

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"tridentctl/plugins/tuple"
)

// hiveNil is how the name of a partition's folder spells nil.
const hiveNil = "__HIVE_DEFAULT_PARTITION__"

// HasFolder reports whether a file's path has a folder that gives the field a value.
func (f *Field) HasFolder(fileName string) bool {
	_, found := f.folderText(fileName)
	return found
}

// FolderValue returns a vector with that one value, which is nil if there is no such folder.
func (f *Field) FolderValue(fileName string) (*tuple.Vector, error) {
	value := tuple.NewVector(f.Type)
	value.Resize(1)
	text, found := f.folderText(fileName)
	if !found || text == hiveNil || f.IsNil([]byte(text)) {
		value.SetNil(0)
		return value, nil
	}
	if unescaped, err := url.PathUnescape(text); err == nil {
		text = unescaped
	}
	return value, f.Set(value, 0, []byte(strings.ToValidUTF8(text, "\ufffd")))
}

// folderText returns the escaped value of the innermost folder named as in Hive, such as day=2026-01-01.
func (f *Field) folderText(fileName string) (text string, found bool) {
	if !f.InRecord() || !strings.Contains(fileName, "=") {
		return "", false
	}
	for _, folder := range slices.Backward(strings.Split(path.Dir(fileName), "/")) {
		key, value, isPair := strings.Cut(folder, "=")
		if name, _ := url.PathUnescape(key); isPair && name == f.From {
			return value, true
		}
	}
	return "", false
}
