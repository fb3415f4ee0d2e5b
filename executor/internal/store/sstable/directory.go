package sstable

import "encoding/binary"

const maxDirectoryBytes = 256 << 20

// runHeader is the fixed part of a run's entry in the directory. Its note follows.
type runHeader struct {
	Shard       uint32
	Base        bool
	Entries     int64
	First, Last uint64
	Start       int64 // of the run's first block
	Index       int64 // where the run's index starts
	End         int64
	NoteLength  uint32
}

func (f *File) encodeDirectory() (dst []byte) {
	for _, r := range f.Runs {
		end := r.index.end()
		header := runHeader{uint32(r.Shard), r.Base, r.Entries, r.First, r.Last, end - r.Bytes, r.index.offset, end, uint32(len(r.Note))}
		dst, _ = binary.Append(dst, le, header) // its size is fixed
		dst = append(dst, r.Note...)
	}
	return dst
}

// decodeDirectory reports whether the directory is well formed.
func (f *File) decodeDirectory(src []byte) bool {
	for start := int64(headerSize); len(src) > 0; {
		var h runHeader
		n, err := binary.Decode(src, le, &h)
		if err != nil || int(h.NoteLength) > len(src)-n || h.Start != start || h.Index < start || h.End < h.Index || h.End > f.Size {
			return false
		}
		noteEnd := n + int(h.NoteLength)
		f.Runs = append(f.Runs, &Run{
			Shard: int(h.Shard), Base: h.Base, Entries: h.Entries, Bytes: h.End - start, First: h.First, Last: h.Last,
			Note: src[n:noteEnd:noteEnd], file: f, index: extent{h.Index, h.End - h.Index},
		})
		src, start = src[noteEnd:], h.End
	}
	return true
}
