package objects

import (
	"bytes"
	"encoding/binary"
	"errors"
	"unique"

	"tridentctl/plugins"
	"tridentctl/plugins/file/internal/position"
)

// positionTag tells these positions from those of local files, which start with a small version number.
const positionTag = 'O'

var errBadPosition = errors.New("the stored position is malformed, or was written by a newer tridentctl")

// objectPosition is how far one version of an object has been read. It is stored as
//
//	1 byte    positionTag
//	17 bytes  progress, little-endian
//	          version and settings, each ended by a zero byte
//	the rest  text, as for a local file
type objectPosition struct {
	progress
	version  string
	settings string // the stored form of those that it was reached under
	text     position.Position
}

type progress struct {
	Done bool
	// Checksum is the CRC-32C of all the text that has been read, by which a longer version
	// of the object is told from another.
	Checksum uint32
	// Restarts counts the times that the object was read again from its start.
	Restarts uint32
	// MissingSince is the Unix time from which there has been no such object, or 0.
	MissingSince int64
}

func (p objectPosition) encode(id string) plugins.Position {
	b, _ := binary.Append([]byte{positionTag}, binary.LittleEndian, p.progress) // it has a fixed size
	b = append(append(b, p.version+"\x00"...), p.settings+"\x00"...)
	return append(b, p.text.Encode(id)...)
}

func decodePosition(id string, stored plugins.Position) (p objectPosition, err error) {
	if len(stored) == 0 {
		return p, nil
	}
	size, err := binary.Decode(stored[1:], binary.LittleEndian, &p.progress)
	parts := bytes.SplitN(stored[1+size:], []byte{0}, 3)
	if stored[0] != positionTag || err != nil || len(parts) < 3 {
		return p, errBadPosition
	}
	p.version, p.settings = string(parts[0]), unique.Make(string(parts[1])).Value()
	p.text, err = position.Decode(id, parts[2])
	return p, err
}
