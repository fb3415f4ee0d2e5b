package number

import (
	"golang.org/x/sys/cpu"

	"tridentctl/plugins/tuple"
)

// readShortInts is ReadInts for up to 16 digits, with no branch on their number.
func readShortInts(out []int64, cells []tuple.Span, text []byte) int {
	if !cpu.X86.HasAVX2 {
		return 0
	}
	return readShortIntsAVX2(out, cells, text)
}

//go:noescape
func readShortIntsAVX2(out []int64, cells []tuple.Span, text []byte) int

// readShortFloats is ReadFloats for up to eight bytes. It takes four cells at a time, or none of them.
func readShortFloats(out []float64, cells []tuple.Span, text []byte, point byte) int {
	if !cpu.X86.HasAVX2 {
		return 0
	}
	return readShortFloatsAVX2(out, cells, text, point)
}

//go:noescape
func readShortFloatsAVX2(out []float64, cells []tuple.Span, text []byte, point byte) int
