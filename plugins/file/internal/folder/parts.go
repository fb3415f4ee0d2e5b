package folder

import (
	"bufio"
	"encoding/binary"
	"io"
	"os"
	"slices"
)

const (
	// partOverhead is about the memory of an open part, besides the name of its folder.
	partOverhead = 160
	// mostExtentBytes bounds what is read at once, unless one block is larger.
	mostExtentBytes = 256 << 10
	linkBytes       = 16
)

// extent is a stretch of the scratch file. It holds the part's extent before it, as two
// 8-byte numbers, and then blocks, each as a 4-byte length and its rows. With that chain
// on disk, an open part takes the same memory however many deliveries add to it.
type extent struct{ offset, size int64 }

// part is a file of the folder that is yet to be written.
type part struct {
	folder   string
	delivery uint64 // of its first block
	block    int    // that block's place in the delivery
	bytes    int64
	last     extent
	// mayExist is set if an attempt to write it may have succeeded.
	mayExist, isWritten bool

	incoming [][]byte // its blocks in the segment that is being added
	stream   *stream  // once it has one, its rows go there and not to the scratch file
}

// partSet sorts the blocks of segments into parts, and keeps their rows in a scratch file.
type partSet struct {
	scratch *os.File
	out     *bufio.Writer
	size    int64 // of the scratch file

	open      map[string]*part // by folder
	openBytes int64
	allBytes  int64 // of the rows in all segments
	memory    int
	finished  []*part
}

func newPartSet(scratch *os.File) *partSet {
	return &partSet{scratch: scratch, out: bufio.NewWriterSize(scratch, mostExtentBytes), open: map[string]*part{}}
}

// add takes a segment, and puts all its rows in the scratch file.
func (s *partSet) add(seg segment) error {
	touched, err := s.sort(seg)
	if err != nil {
		return err
	}
	return s.spool(touched)
}

// sort gives the blocks of a segment to their parts as incoming, and returns those parts. Which
// of them that finishes depends on nothing but the segments so far.
func (s *partSet) sort(seg segment) (touched []*part, err error) {
	place := 0
	err = eachBlock(seg.payload, func(b block) error {
		p := s.open[string(b.folder)]
		if p == nil {
			p = &part{folder: string(b.folder), delivery: seg.delivery, block: place}
			s.open[p.folder] = p
			s.memory += partOverhead + len(p.folder)
		}
		if p.incoming == nil {
			touched = append(touched, p)
		}
		p.incoming = append(p.incoming, b.rows)
		p.bytes += int64(len(b.rows))
		s.openBytes += int64(len(b.rows))
		s.allBytes += int64(len(b.rows))
		if p.bytes >= seg.rollBytes {
			s.finish(p)
		}
		place++
		return nil
	})
	return touched, err
}

// spool moves the incoming blocks of some parts to the scratch file.
func (s *partSet) spool(touched []*part) error {
	for _, p := range touched {
		for len(p.incoming) > 0 {
			p.incoming = s.writeExtent(p, p.incoming)
		}
		p.incoming = nil
	}
	return s.out.Flush()
}

// writeExtent adds leading blocks to a part, and returns the others. An error is kept for Flush.
func (s *partSet) writeExtent(p *part, blocks [][]byte) [][]byte {
	link := binary.LittleEndian.AppendUint64(s.out.AvailableBuffer(), uint64(p.last.offset))
	_, _ = s.out.Write(binary.LittleEndian.AppendUint64(link, uint64(p.last.size)))
	p.last = extent{s.size, linkBytes}
	for ; len(blocks) > 0 && p.last.size < mostExtentBytes; blocks = blocks[1:] {
		_, _ = s.out.Write(binary.LittleEndian.AppendUint32(s.out.AvailableBuffer(), uint32(len(blocks[0]))))
		_, _ = s.out.Write(blocks[0])
		p.last.size += 4 + int64(len(blocks[0]))
	}
	s.size += p.last.size
	return blocks
}

func (s *partSet) finish(p *part) {
	delete(s.open, p.folder)
	s.openBytes -= p.bytes
	s.memory -= partOverhead + len(p.folder)
	s.finished = append(s.finished, p)
}

func (s *partSet) finishAll() {
	for _, p := range s.open {
		s.finish(p)
	}
}

// clear empties the scratch file, once every part is written.
func (s *partSet) clear() error {
	s.size, s.allBytes = 0, 0
	if _, err := s.scratch.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return s.scratch.Truncate(0)
}

// read lends yield the rows of each of a part's spooled blocks in order, until it returns false.
func (s *partSet) read(p *part, yield func([]byte) bool) error {
	var extents []extent
	buffer := make([]byte, linkBytes)
	for e := p.last; e.size > 0; {
		extents = append(extents, e)
		if _, err := s.scratch.ReadAt(buffer, e.offset); err != nil {
			return err
		}
		e = extent{int64(binary.LittleEndian.Uint64(buffer)), int64(binary.LittleEndian.Uint64(buffer[8:]))}
	}
	for _, e := range slices.Backward(extents) {
		buffer = slices.Grow(buffer[:0], int(e.size))[:e.size]
		if _, err := s.scratch.ReadAt(buffer, e.offset); err != nil {
			return err
		}
		for rest := buffer[linkBytes:]; len(rest) > 0; {
			end := 4 + int(binary.LittleEndian.Uint32(rest))
			if !yield(rest[4:end]) {
				return nil
			}
			rest = rest[end:]
		}
	}
	return nil
}
