package scan

import "golang.org/x/sys/cpu"

//go:generate go -C internal/gen run . -out ../../scan_amd64.s -pkg scan

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

func mark(dst []uint64, data []byte, s Set) {
	if hasAVX2 {
		markAVX2(dst, data[:64*len(dst)], s.A, s.B, s.Low, s.High-s.Low)
	} else {
		markPlain(dst, data, s)
	}
}

func newlines(dst []uint64, data []byte) Survey {
	if !hasAVX2 {
		return newlinesPlain(dst, data)
	}
	returns, high := newlinesAVX2(dst, data[:64*len(dst)], '\n', '\r')
	return Survey{HasReturn: returns != 0, HasHighBit: high != 0}
}

func list(dst []uint32, bitmap []uint64) {
	switch {
	case !hasAVX2:
		listPlain(dst, bitmap)
	case 2*len(dst) < len(bitmap): // few words have a second bit
		listSparseBMI(dst, bitmap)
	default:
		listBMI(dst, bitmap)
	}
}

func countNewlines(blocks []byte) (feeds int, hasReturn bool) {
	if !hasAVX2 {
		return countNewlinesPlain(blocks)
	}
	feeds, returns := countNewlinesAVX2(blocks, '\n', '\r')
	return feeds, returns != 0
}

//go:noescape
func markAVX2(dst []uint64, data []byte, a, b, low, width byte)

//go:noescape
func newlinesAVX2(dst []uint64, data []byte, lf, cr byte) (returns, high uint32)

//go:noescape
func listBMI(dst []uint32, bitmap []uint64)

//go:noescape
func listSparseBMI(dst []uint32, bitmap []uint64)

//go:noescape
func countNewlinesAVX2(data []byte, lf, cr byte) (feeds int, returns uint32)
