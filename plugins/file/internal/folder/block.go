package folder

import (
	"bytes"
	"encoding/binary"
	"errors"
)

// block is rows of one partition, as their format encoded them. A delivery is a run of blocks:
//
//	2 bytes  blockMagic
//	4 bytes  the sink's layout, little-endian like the lengths
//	2 bytes  the length of the folder
//	4 bytes  the length of the rows
//	         the folder, such as day=2026-01-01/, and the rows
type block struct {
	layout       uint32
	folder, rows []byte
}

const (
	// blockMagic starts no text, so blocks are told from the output of a sink that appends.
	blockMagic       = "\xff\x01"
	blockHeaderBytes = 12
)

var errBadBlock = errors.New("stored rows are malformed")

// beginBlock appends a block that has no rows yet.
func beginBlock(dst []byte, layout uint32, folder string) []byte {
	dst = binary.LittleEndian.AppendUint32(append(dst, blockMagic...), layout)
	dst = binary.LittleEndian.AppendUint16(dst, uint16(len(folder)))
	return append(append(dst, 0, 0, 0, 0), folder...)
}

// endBlock completes the block that begins at start, or drops it if it has no rows.
func endBlock(dst []byte, start int, folder string) []byte {
	size := len(dst) - start - blockHeaderBytes - len(folder)
	if size == 0 {
		return dst[:start]
	}
	binary.LittleEndian.PutUint32(dst[start+8:], uint32(size))
	return dst
}

// eachBlock visits the blocks of a payload.
func eachBlock(payload [][]byte, visit func(block) error) error {
	for _, rest := range payload {
		for len(rest) > 0 {
			if len(rest) < blockHeaderBytes || !hasBlocks(rest) {
				return errBadBlock
			}
			middle := blockHeaderBytes + int(binary.LittleEndian.Uint16(rest[6:]))
			end := middle + int(binary.LittleEndian.Uint32(rest[8:]))
			if end > len(rest) {
				return errBadBlock
			}
			if err := visit(block{binary.LittleEndian.Uint32(rest[2:]), rest[blockHeaderBytes:middle], rest[middle:end]}); err != nil {
				return err
			}
			rest = rest[end:]
		}
	}
	return nil
}

func hasBlocks(part []byte) bool { return bytes.HasPrefix(part, []byte(blockMagic)) }

// Unwrap returns a payload as its format encoded it, for a sink that appends it to one file.
func Unwrap(payload [][]byte) (plain [][]byte, err error) {
	if len(payload) == 0 || !hasBlocks(payload[0]) && !isStandIn(payload) {
		return payload, nil
	}
	err = eachBlock(payload, func(b block) error {
		plain = append(plain, b.rows)
		return nil
	})
	return plain, err
}
