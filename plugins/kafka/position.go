package kafka

import (
	"encoding/binary"
	"errors"

	"tridentctl/plugins"
)

const (
	positionVersion = 1
	positionBytes   = 1 + 16 + 8 + 4 + 8
	noEpoch         = -1
)

var errBadPosition = errors.New("the store remembers this spout as another type, or was written by a newer tridentctl; give the spout a new name")

// cursor is a place in a partition's log.
type cursor struct {
	topicID topicID
	offset  int64 // the next to read
	// epoch is that of the leader who wrote the record before. It lets a broker tell
	// when the log has been cut back and written again.
	epoch int32
}

// position is stored as
//
//	 1 byte   version
//	16 bytes  topic id
//	 8 bytes  offset, big-endian like the rest
//	 4 bytes  epoch
//	 8 bytes  records
type position struct {
	cursor
	records int64 // emitted so far, by which a replay notices compaction
}

func (p position) encode() plugins.Position {
	b := append(append(make([]byte, 0, positionBytes), positionVersion), p.topicID[:]...)
	b = binary.BigEndian.AppendUint64(b, uint64(p.offset))
	b = binary.BigEndian.AppendUint32(b, uint32(p.epoch))
	return binary.BigEndian.AppendUint64(b, uint64(p.records))
}

func decodePosition(b plugins.Position) (position, error) {
	if len(b) != positionBytes || b[0] != positionVersion {
		return position{}, errBadPosition
	}
	at := cursor{topicID(b[1:17]), int64(binary.BigEndian.Uint64(b[17:])), int32(binary.BigEndian.Uint32(b[25:]))}
	return position{at, int64(binary.BigEndian.Uint64(b[29:]))}, nil
}
