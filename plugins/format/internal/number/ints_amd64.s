#include "textflag.h"

// The 16 bytes from offset n are the shuffle that moves n digits to the end of a vector, after zeros.
DATA alignRight<>+0(SB)/8, $0x8080808080808080
DATA alignRight<>+8(SB)/8, $0x8080808080808080
DATA alignRight<>+16(SB)/8, $0x0706050403020100
DATA alignRight<>+24(SB)/8, $0x0f0e0d0c0b0a0908
GLOBL alignRight<>(SB), RODATA|NOPTR, $32

#define FILL(value, vector) \
	MOVL         $value, AX \
	VMOVD        AX, vector \
	VPBROADCASTD vector, vector

// func readShortIntsAVX2(out []int64, cells []tuple.Span, text []byte) int
TEXT ·readShortIntsAVX2(SB), NOSPLIT, $0-80
	MOVQ out_base+0(FP), DI
	MOVQ cells_base+24(FP), R8
	MOVQ cells_len+32(FP), R9
	MOVQ text_base+48(FP), SI
	LEAQ alignRight<>(SB), R10
	FILL(0x30303030, X1)       // the digit 0
	FILL(0x76767676, X2)       // what takes a byte above 9 to its top bit
	FILL(0x010a010a, X3)       // 10 and 1
	FILL(0x00010064, X4)       // 100 and 1
	FILL(0x00012710, X5)       // 10,000 and 1
	XORL CX, CX
	JMP  next

cell:
	// R11 is 1 after a minus sign, and BX digits start at AX.
	MOVL  (R8)(CX*8), AX
	MOVL  4(R8)(CX*8), BX
	XORL  R11, R11
	CMPB  (SI)(AX*1), $'-'
	SETEQ R11
	ADDL  R11, AX
	SUBL  AX, BX
	LEAL  -1(BX), DX
	CMPL  DX, $16
	JAE   done

	VPXOR     (SI)(AX*1), X1, X0
	VPSHUFB   (R10)(BX*1), X0, X0
	VPADDUSB  X2, X0, X6
	VPMOVMSKB X6, DX
	TESTL     DX, DX
	JNZ       done

	// The digits are joined by pairs, fours and eights.
	VPMADDUBSW X3, X0, X0
	VPMADDWD   X4, X0, X0
	VPACKUSDW  X0, X0, X0
	VPMADDWD   X5, X0, X0
	VMOVQ      X0, AX
	MOVL       AX, DX
	SHRQ       $32, AX
	IMUL3Q     $100000000, DX, DX
	ADDQ       DX, AX

	NEGQ R11
	XORQ R11, AX
	SUBQ R11, AX
	MOVQ AX, (DI)(CX*8)
	INCQ CX

next:
	CMPQ CX, R9
	JB   cell

done:
	MOVQ CX, ret+72(FP)
	RET
