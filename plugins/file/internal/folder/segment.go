package folder

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/zeebo/xxh3"
)

// segment is one delivery at the destination. It is stored as
//
//	8 bytes  rollBytes, little-endian
//	         the blocks, or a stand-in for a staged file, which has this form too
//	8 bytes  an XXH3 hash of all that
type segment struct {
	delivery uint64
	// rollBytes is kept so that recovery cuts the same parts, even if `roll` has changed.
	rollBytes int64
	payload   [][]byte
}

func (s segment) write(w io.Writer) error {
	sum := xxh3.New()
	for _, part := range slices.Concat([][]byte{binary.LittleEndian.AppendUint64(nil, uint64(s.rollBytes))}, s.payload) {
		if _, err := io.MultiWriter(w, sum).Write(part); err != nil {
			return err
		}
	}
	_, err := w.Write(binary.LittleEndian.AppendUint64(nil, sum.Sum64()))
	return err
}

func readSegment(ctx context.Context, from Destination, name string, delivery uint64) (segment, error) {
	file, err := from.Open(ctx, name)
	if err != nil {
		return segment{}, err
	}
	data, err := io.ReadAll(file)
	if err := errors.Join(err, file.Close()); err != nil {
		return segment{}, err
	}
	end := len(data) - 8
	if end < 8 || xxh3.Hash(data[:end]) != binary.LittleEndian.Uint64(data[end:]) {
		return segment{}, refuse(from, fmt.Sprintf("holds committed rows in %s, which is damaged", name), "restore that file", rebuild)
	}
	return segment{delivery, int64(binary.LittleEndian.Uint64(data)), [][]byte{data[8:end]}}, nil
}
