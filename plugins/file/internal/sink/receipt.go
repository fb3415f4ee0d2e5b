package sink

import (
	"encoding/binary"
	"errors"

	"tridentctl/plugins/file/internal/identity"
)

const (
	receiptVersion = 1
	receiptFixed   = 1 + 4*8
)

var errBadReceipt = errors.New("the store remembers this sink as another type, or was written by a newer tridentctl; give the sink a new name and a new path")

// receipt is what the store remembers of an appended file. It is stored as
//
//	1 byte   version
//	8 bytes  each, little-endian: the length, the fingerprint's head and tail, header
//	the rest the file's name
type receipt struct {
	end    identity.Fingerprint
	header uint64 // a hash of the row of headings
	name   string
}

func (r receipt) encode() []byte {
	b := append(make([]byte, 0, receiptFixed+len(r.name)), receiptVersion)
	for _, x := range [...]uint64{uint64(r.end.Offset), r.end.Head, r.end.Tail, r.header} {
		b = binary.LittleEndian.AppendUint64(b, x)
	}
	return append(b, r.name...)
}

func decodeReceipt(b []byte) (receipt, error) {
	if len(b) == 0 {
		return receipt{}, nil
	}
	if len(b) < receiptFixed || b[0] != receiptVersion {
		return receipt{}, errBadReceipt
	}
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(b[1+8*i:]) }
	if int64(word(0)) < 0 {
		return receipt{}, errBadReceipt
	}
	return receipt{end: identity.Fingerprint{Offset: int64(word(0)), Head: word(1), Tail: word(2)}, header: word(3), name: string(b[receiptFixed:])}, nil
}
