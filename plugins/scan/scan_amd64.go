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

func list(dst []uint32, bitmap []uint64) {
	if hasAVX2 {
		listBMI(dst, bitmap)
	} else {
		listPlain(dst, bitmap)
	}
}

//go:noescape
func markAVX2(dst []uint64, data []byte, a, b, low, width byte)

//go:noescape
func listBMI(dst []uint32, bitmap []uint64)
