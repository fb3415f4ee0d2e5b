package jsontext

import (
	"golang.org/x/sys/cpu"

	"tridentctl/plugins/tuple"
)

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

func takeStrings(l *literal, text []byte, stops []uint64, places []uint32, values []tuple.Span) int {
	if !hasAVX2 || l.size > vectorBytes {
		return takeStringsPlain(l, text, stops, places, values)
	}
	return takeStringsAVX2(l.text, text, places, values[:len(places)], stops)
}

func takeWholes(l *literal, text []byte, places []uint32, values []tuple.Span) int {
	if !hasAVX2 || l.size > vectorBytes {
		return takeWholesPlain(l, text, places, values)
	}
	return takeWholesAVX2(l.text, text, places, values[:len(places)])
}

// A number of more digits than a vector holds is left to the caller. No place is past its
// line's end, so these read at most a vector into the spare bytes.

//go:noescape
func takeStringsAVX2(literal, text []byte, places []uint32, values []tuple.Span, stops []uint64) int

//go:noescape
func takeWholesAVX2(literal, text []byte, places []uint32, values []tuple.Span) int
