package kafka

import (
	"encoding/binary"
	"errors"

	"tridentctl/plugins"
)

const (
	positionBytesV1 = 1 + 16 + 8 + 4 + 8
	positionBytesV2 = positionBytesV1 + 1
	positionBytesV3 = positionBytesV2 + 8
	noEpoch         = -1
)

var errBadPosition = errors.New("the store remembers this spout as another type, or was written by a newer tridentctl; " +
	"use that version, or give the spout a new name, which reads its topics anew and counts again any records that were read before")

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
//	 1 byte   version, 1 to 3
//	16 bytes  topic id
//	 8 bytes  offset, big-endian like the rest
//	 4 bytes  epoch
//	 8 bytes  records
//	 1 byte   the start's mode, from version 2
//	 8 bytes  its time, in version 3
type position struct {
	cursor
	records int64 // emitted so far, by which a replay notices compaction
	start   start
}

func (p position) encode() plugins.Position {
	b := append(append(make([]byte, 0, positionBytesV2), 1), p.topicID[:]...)
	b = binary.BigEndian.AppendUint64(b, uint64(p.offset))
	b = binary.BigEndian.AppendUint32(b, uint32(p.epoch))
	b = binary.BigEndian.AppendUint64(b, uint64(p.records))
	if p.start.mode != startUnknown {
		b = append(b, byte(p.start.mode))
		b[0] = 2
	}
	if p.start.mode == startAtTime {
		b = binary.BigEndian.AppendUint64(b, uint64(p.start.ms))
		b[0] = 3
	}
	return b
}

func decodePosition(b plugins.Position) (position, error) {
	var start start
	switch {
	case len(b) == positionBytesV1 && b[0] == 1:
	case len(b) == positionBytesV2 && b[0] == 2:
		start.mode = startMode(b[positionBytesV1])
	case len(b) == positionBytesV3 && b[0] == 3:
		start.mode, start.ms = startMode(b[positionBytesV1]), int64(binary.BigEndian.Uint64(b[positionBytesV2:]))
	default:
		return position{}, errBadPosition
	}
	at := cursor{topicID(b[1:17]), int64(binary.BigEndian.Uint64(b[17:])), int32(binary.BigEndian.Uint32(b[25:]))}
	return position{at, int64(binary.BigEndian.Uint64(b[29:])), start}, nil
}
