package csv

import (
	"math/bits"
	"slices"

	"tridentctl/plugins/internal/digits"
	"tridentctl/plugins/scan"
	"tridentctl/plugins/tuple"
)

const (
	// stripRows is few enough for their text to be in the first cache when it is checked.
	stripRows = 64
	// mostMisses is how many strips in a row may need quotes before the rest of a chunk is taken to.
	mostMisses = 2
	scanBytes  = 4 << 10
)

// appendBare appends rows with no quotes or escapes, and reports whether appendRow surely gives the same.
func (s *cellStyle) appendBare(dst []byte, tuples *tuple.Chunk, start, end int) (_ []byte, isRight bool) {
	var times [4]digits.Times // Columns may share one.
	var doubt byte
	from, delimiter := len(dst), s.delimiter
	for row := start; row < end; row++ {
		rowStart := len(dst)
		for i, column := range tuples.Columns {
			switch {
			case len(column.Nils) > 0 && column.Nils[row]:
			case column.Type == tuple.String:
				if span := column.Spans[row]; span.Start < span.End {
					cell := column.Bytes[span.Start:span.End:len(column.Bytes)]
					if doubt |= s.mayNotStart[cell[0]]; cell[len(cell)-1] == ' ' {
						doubt = 1
					}
					dst = appendText(dst, cell)
				}
			case column.Type == tuple.Int:
				dst = digits.AppendInt(dst, column.Ints[row])
			case column.Type == tuple.Time:
				dst = times[i%len(times)].Append(dst, column.Ints[row])
			case column.Type.Layout() == tuple.TextLayout: // Its first byte counts too.
				dst = s.appendCell(dst, column, row)
			default:
				dst = column.FormatPlain(dst, row)
			}
			dst = append(dst, delimiter)
		}
		if len(dst) <= rowStart+1 {
			return dst, false // an empty line
		}
		dst[len(dst)-1] = '\n'
	}
	return dst, doubt == 0 && s.countSpecial(dst[from:]) == (end-start)*len(tuples.Columns)
}

// appendText is append, with no call for a short text. It may read and write spare capacity.
func appendText(dst, text []byte) []byte {
	const short = 16
	if n := len(dst); len(text) <= short && cap(text) >= short && cap(dst)-n >= short {
		*(*[short]byte)(dst[n : n+short]) = [short]byte(text[:short])
		return dst[:n+len(text)]
	}
	return append(dst, text...)
}

// countSpecial counts the bytes that need quotes in any style with this delimiter, and a few rare ones besides.
func (s *cellStyle) countSpecial(text []byte) (count int) {
	var memory [2][scanBytes/64 + 2]uint64
	for piece := range slices.Chunk(text, scanBytes) {
		separators := scan.Set{A: ',', B: ';', Low: s.delimiter, High: s.delimiter}.Bitmap(memory[0][:], piece)
		for i, others := range (scan.Set{A: '"', B: '"', Low: '\t', High: '\r'}).Bitmap(memory[1][:], piece) {
			count += bits.OnesCount64(separators[i] | others)
		}
	}
	return count
}
