package store

import (
	"cmp"
	"encoding/hex"
	"io"
)

// File is one file of a store. Its first Length bytes never change.
type File struct {
	// Key tells it from any other, also from one with the same name in another folder.
	Key     string
	Length  int64
	Content io.ReaderAt // nil unless the file is at hand

	entry entry
}

func (e entry) key() string { return e.name() + "." + hex.EncodeToString(e.salt[:]) }

func (e entry) asFile(content io.ReaderAt) File {
	return File{Key: e.key(), Length: e.length, Content: content, entry: e}
}

// Position is a place in a store's log.
type Position struct {
	Segment uint64 `json:"segment"`
	Offset  int64  `json:"offset"`
}

// Compare orders the positions of one history.
func (p Position) Compare(other Position) int {
	return cmp.Or(cmp.Compare(p.Segment, other.Segment), cmp.Compare(p.Offset, other.Offset))
}

// Image is a whole store as of one commit.
type Image struct {
	ID       string // as Store.ID gives it
	Manifest []byte
	Files    []File // the sorted files, and then the snapshot and the log in order
}

// ParseImage lists the files of a manifest, which comes from the named place.
func ParseImage(place string, data []byte) (Image, error) {
	m, err := decodeManifest(place, data)
	if err != nil {
		return Image{}, err
	}
	return m.image(nil), nil
}

// image returns that of m, with the content of those files that are open.
func (m manifest) image(open []*openFile) Image {
	contents := map[string]io.ReaderAt{}
	for _, f := range open {
		contents[f.name()] = f.file
	}
	image := Image{ID: m.idText(), Manifest: m.encode()}
	for _, e := range m.entries() {
		image.Files = append(image.Files, e.asFile(contents[e.name()]))
	}
	return image
}

// End returns the position after the image's last commit.
func (i Image) End() Position {
	if len(i.Files) == 0 {
		return Position{}
	}
	last := i.Files[len(i.Files)-1]
	return Position{last.entry.number, last.Length}
}
