#include "textflag.h"

// func largestOfEightsAVX2(largest *[8]uint32, numbers []uint32)
TEXT ·largestOfEightsAVX2(SB), NOSPLIT, $0-32
	MOVQ  numbers_base+8(FP), SI
	MOVQ  numbers_len+16(FP), CX
	VPXOR Y0, Y0, Y0

eight:
	VPMAXUD -32(SI)(CX*4), Y0, Y0
	SUBQ    $8, CX
	JG      eight

	MOVQ    largest+0(FP), DI
	VMOVDQU Y0, (DI)
	VZEROUPPER
	RET
