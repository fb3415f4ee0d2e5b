package expr

import (
	"math/bits"
	"slices"

	"tridentctl/plugins/scan"
	"tridentctl/plugins/tuple"
)

const blockBytes = 64

// wordBlock says where words start in 64 bytes, and how many started before.
type wordBlock struct {
	starts uint64
	before int
}

// words splits on ASCII white space. Neighbouring lines of one buffer are
// scanned as one text, and their words then shared out by counting bits.
func words(c *call) {
	src, elems := c.args[0], c.out.Elems
	elems.Borrow(src.Bytes)
	for first := 0; first < len(src.Spans); {
		end := runEnd(src, first)
		text := tuple.Span{Start: src.Spans[first].Start, End: src.Spans[end-1].End}
		if !c.fitsWords(first, end) {
			first = end
			continue
		}
		from := uint32(len(elems.Spans))
		c.spaces = scan.Spaces().Bitmap(c.spaces, src.Bytes[text.Start:text.End])
		elems.Spans, c.blocks = scanWords(elems.Spans, c.blocks[:0], c.spaces, text)
		for i := first; i < end; i++ {
			offset := src.Spans[i].End - text.Start
			block := c.blocks[offset/blockBytes]
			to := uint32(block.before + bits.OnesCount64(block.starts&(1<<(offset%blockBytes)-1)))
			c.out.Spans[i], from = tuple.Span{Start: from, End: to}, to
		}
		first = end
	}
}

// fitsWords bounds the result when many rows share one long text.
func (c *call) fitsWords(first, end int) bool {
	if len(c.out.Elems.Spans) <= max(len(c.args[0].Bytes), maxVectorBytes/elementBytes) {
		return true
	}
	for i := first; i < end; i++ {
		c.exceed(i, errVectorTooLarge)
	}
	return false
}

// runEnd returns the end of the rows from first on that only a line break separates.
func runEnd(v *tuple.Vector, first int) int {
	end, data := first+1, v.Bytes
	for ; end < len(v.Spans); end++ {
		from, to := v.Spans[end-1].End, v.Spans[end].Start
		if to-from-1 > 1 || !isSpace(data[from]) || !isSpace(data[to-1]) {
			break
		}
	}
	return end
}

func isSpace(c byte) bool { return c-'\t' < 5 || c == ' ' }

// scanWords appends the words of text, given its white space. It takes one block more than text fills,
// so that the last word ends and every offset up to the length has a block.
func scanWords(found []tuple.Span, blocks []wordBlock, spaces []uint64, text tuple.Span) ([]tuple.Span, []wordBlock) {
	count := len(found)
	var inWord uint64
	for at := int(text.Start); at <= int(text.End); at += blockBytes {
		letters := ^spaces[(at-int(text.Start))/blockBytes]
		if left := int(text.End) - at; left < blockBytes {
			letters &= 1<<uint(left) - 1
		}
		previous := letters<<1 | inWord
		starts, ends := letters&^previous, previous&^letters
		if count+blockBytes > cap(found) {
			found = slices.Grow(found[:count], count+blockBytes)
		}
		blocks = append(blocks, wordBlock{starts, count})
		starting, ending := found[count:cap(found)], found[count-int(inWord):cap(found)]
		if starts&^1 == ends<<1 {
			starting[0].Start = uint32(at)
			writeSingleGaps(ending, ends, uint32(at))
		} else {
			writeEdges(starting, ending, starts, ends, uint32(at))
		}
		count, inWord = count+bits.OnesCount64(starts), letters>>63
	}
	return found[:count], blocks
}

// writeEdges goes four words at a time to spare branches. What it writes past
// the last word is overwritten by the next block or never read.
func writeEdges(starting, ending []tuple.Span, starts, ends uint64, base uint32) {
	for k := 0; starts|ends != 0; k += 4 {
		s, e := (*[4]tuple.Span)(starting[k:k+4]), (*[4]tuple.Span)(ending[k:k+4])
		s[0].Start, starts = lowest(starts, base)
		e[0].End, ends = lowest(ends, base)
		s[1].Start, starts = lowest(starts, base)
		e[1].End, ends = lowest(ends, base)
		s[2].Start, starts = lowest(starts, base)
		e[2].End, ends = lowest(ends, base)
		s[3].Start, starts = lowest(starts, base)
		e[3].End, ends = lowest(ends, base)
	}
}

// writeSingleGaps is writeEdges for ordinary prose, where each word starts one
// byte after the last one ends, so that half of the bit scans are spared.
func writeSingleGaps(ending []tuple.Span, ends uint64, base uint32) {
	for k := 0; ends != 0; k += 4 {
		w := (*[5]tuple.Span)(ending[k : k+5])
		a, rest := lowest(ends, base)
		b, rest := lowest(rest, base)
		c, rest := lowest(rest, base)
		d, rest := lowest(rest, base)
		w[0].End, w[1], w[2] = a, tuple.Span{Start: a + 1, End: b}, tuple.Span{Start: b + 1, End: c}
		w[3], w[4].Start, ends = tuple.Span{Start: c + 1, End: d}, d+1, rest
	}
}

// lowest takes the lowest bit off set. Adding the top bit spares the test for zero.
func lowest(set uint64, base uint32) (position uint32, rest uint64) {
	return base + uint32(bits.TrailingZeros64(set|1<<63)), set & (set - 1)
}
