package replica

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"time"

	"tridentctl/executor/internal/store"
	"tridentctl/plugins"
)

const (
	formatVersion = 1
	maxHeadBytes  = 8 << 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// head is the one part of a replica that changes.
type head struct {
	Format  int    `json:"format"`
	Replica string `json:"replica"` // random, and kept for the replica's life
	// Serial counts the writes, so that no two heads have the same bytes, nor the same ETag.
	Serial uint64 `json:"serial"`
	// Epoch counts the leases that have been taken.
	Epoch uint64 `json:"epoch"`
	Lease *lease `json:"lease"` // nil if the last run stopped in good order
	// WrittenIn is the epoch of the last run that published or reset the store, or 0.
	WrittenIn uint64             `json:"written_in"`
	Manifest  []byte             `json:"manifest"` // nil if there is no store
	Files     map[string][]piece `json:"files"`    // by store.File.Key

	version string // as the objects know it; empty if the replica has no head
}

// lease says which run may write.
type lease struct {
	Folder   string        `json:"folder"` // the id in its link, and its path
	Holder   string        `json:"holder"` // for messages
	Duration time.Duration `json:"duration"`
	Renewed  time.Time     `json:"renewed"` // by the holder's clock
}

// piece is a stretch of a file. A file's pieces follow one another from its start.
type piece struct {
	Epoch    uint64 `json:"e"`
	Number   uint64 `json:"n"`
	Length   int64  `json:"l"`
	Checksum uint32 `json:"c"`
}

const pieceNameFormat = "%010d-%012d"

// name has the epoch, so that a late write of a replaced run lands on nothing that counts.
func (p piece) name() string { return fmt.Sprintf(pieceNameFormat, p.Epoch, p.Number) }

// parsePieceName is not ok for a file that is none of the replica's.
func parsePieceName(name string) (p piece, ok bool) {
	_, err := fmt.Sscanf(name, pieceNameFormat, &p.Epoch, &p.Number)
	return p, err == nil && p.name() == name
}

func lengthOf(pieces []piece) (length int64) {
	for _, p := range pieces {
		length += p.Length
	}
	return length
}

// encode returns a line of JSON, and a line with its checksum.
func (h *head) encode() []byte {
	data, _ := json.Marshal(h) // It has no value that can fail.
	return append(data, checksumLine(data)...)
}

func checksumLine(data []byte) []byte {
	return fmt.Appendf(nil, "\n%08x\n", crc32.Checksum(data, castagnoli))
}

func decodeHead(data []byte) (*head, error) {
	line, _, _ := bytes.Cut(data, []byte("\n"))
	if !bytes.Equal(data[len(line):], checksumLine(line)) {
		return nil, fmt.Errorf("its %s fails its checksum, so it is damaged or is no replica", headName)
	}
	h := new(head)
	err := json.Unmarshal(line, h)
	if h.Format > formatVersion {
		return nil, fmt.Errorf("it was %w: it has format version %d, and this one reads up to version %d; upgrade tridentctl",
			store.ErrNewerFormat, h.Format, formatVersion)
	}
	return h, err
}

// readHead returns an empty head if the replica has none.
func readHead(ctx context.Context, from objects) (*head, error) {
	data, version, err := from.readHead(ctx)
	if err != nil || version == "" {
		return new(head), err
	}
	h, err := decodeHead(data)
	if err != nil {
		return nil, err
	}
	h.version = version
	return h, nil
}

// errHeadMissing is what a folder that is not mounted looks like.
var errHeadMissing = plugins.Temporary(fmt.Errorf("its %s is missing", headName))

// readHeadAfter is readHead for one who has seen a head, which may be empty. A replica that
// was there and cannot be read now is out of reach, and must not be taken for a new one.
func readHeadAfter(ctx context.Context, from objects, seen *head) (*head, error) {
	h, err := readHead(ctx, from)
	switch {
	case seen.version == "":
	case errors.As(err, new(*fs.PathError)):
		return nil, plugins.Temporary(err)
	case err != nil:
	case h.version == "":
		return nil, errHeadMissing
	case h.Replica != seen.Replica:
		return nil, errors.New("another replica has taken its place")
	}
	return h, err
}

// image returns the store that the head lists, which has no files if there is none.
func (h *head) image() (store.Image, error) {
	if h.Manifest == nil {
		return store.Image{}, nil
	}
	image, err := store.ParseImage(headName, h.Manifest)
	for _, f := range image.Files {
		if lengthOf(h.Files[f.Key]) != f.Length {
			return image, fmt.Errorf("its %s does not list all the pieces of %s", headName, f.Key)
		}
	}
	return image, err
}
