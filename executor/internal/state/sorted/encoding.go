package sorted

// Stored tuples are laid out by column:
//
//	uvarint  n
//	values   n values of each field in turn (plugins/tuple/binary.go)

import (
	"encoding/binary"
	"slices"

	"tridentctl/plugins/tuple"
)

// Encode appends the stored form of a chunk.
func Encode(dst []byte, rows *tuple.Chunk) []byte {
	dst = binary.AppendUvarint(dst, uint64(rows.Len))
	for _, column := range rows.Columns {
		dst = column.Encode(dst)
	}
	return dst
}

// Decode returns the tuples that are stored in the whole of src.
func (l *Layout) Decode(src []byte) (Run, error) {
	n, size := binary.Uvarint(src)
	if size <= 0 || n > uint64(len(src)) {
		return Run{}, tuple.ErrMalformed
	}
	rows := tuple.NewChunk(l.Fields)
	rows.Len, src = int(n), src[size:]
	for _, column := range rows.Columns {
		var err error
		if src, err = column.Decode(src, rows.Len); err != nil {
			return Run{}, err
		}
	}
	if len(src) > 0 || slices.Contains(rows.Columns[l.Time].Nils, true) {
		return Run{}, tuple.ErrMalformed
	}
	return l.own(rows), nil
}
