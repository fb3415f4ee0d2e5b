#include "textflag.h"

DATA powers<>+0(SB)/4, $1
DATA powers<>+4(SB)/4, $10
DATA powers<>+8(SB)/4, $100
DATA powers<>+12(SB)/4, $1000
DATA powers<>+16(SB)/4, $10000
DATA powers<>+20(SB)/4, $100000
DATA powers<>+24(SB)/4, $1000000
DATA powers<>+28(SB)/4, $10000000
GLOBL powers<>(SB), RODATA|NOPTR, $32

#define LANES(name, value) \
	DATA  name<>+0(SB)/8, $value  \
	DATA  name<>+8(SB)/8, $value  \
	DATA  name<>+16(SB)/8, $value \
	DATA  name<>+24(SB)/8, $value \
	GLOBL name<>(SB), RODATA|NOPTR, $32

LANES(seven, 7)
LANES(lowByte, 0xff)
LANES(minus, 0x1d) // the sign, less the digit 0 by exclusive or
LANES(zeros, 0x3030303030303030)
LANES(nines, 0x0909090909090909)
LANES(ones, 0x0101010101010101)
LANES(byPairs, 0x010a010a010a010a)
LANES(byFours, 0x0001006400010064)
LANES(byEights, 10000)
LANES(twoTo52, 0x4330000000000000) // the low bits of this float count in ones

// func readShortFloatsAVX2(out []float64, cells []tuple.Span, text []byte, point byte) int
TEXT ·readShortFloatsAVX2(SB), NOSPLIT, $0-88
	MOVQ         out_base+0(FP), DI
	MOVQ         cells_base+24(FP), R8
	MOVQ         cells_len+32(FP), R9
	ANDQ         $-4, R9
	MOVQ         text_base+48(FP), SI
	VPBROADCASTB point+72(FP), Y10
	VPXOR        zeros<>(SB), Y10, Y10
	VPXOR        Y11, Y11, Y11
	VPCMPEQB     Y12, Y12, Y12
	VMOVDQU      twoTo52<>(SB), Y13
	VMOVDQU      seven<>(SB), Y14
	XORL         CX, CX
	JMP          next

four:
	// Each lane of Y0 gets a cell's first bytes as digits, and of Y1 its length less one.
	MOVL        (R8)(CX*8), AX
	MOVL        8(R8)(CX*8), BX
	VMOVQ       (SI)(AX*1), X0
	VPINSRQ     $1, (SI)(BX*1), X0, X0
	MOVL        16(R8)(CX*8), AX
	MOVL        24(R8)(CX*8), BX
	VMOVQ       (SI)(AX*1), X1
	VPINSRQ     $1, (SI)(BX*1), X1, X1
	VINSERTI128 $1, X1, Y0, Y0
	VPXOR       zeros<>(SB), Y0, Y0
	VMOVDQU     (R8)(CX*8), Y2
	VPSRLQ      $32, Y2, Y1
	VPBLENDD    $0xaa, Y11, Y2, Y2
	VPSUBQ      Y2, Y1, Y1
	VPADDQ      Y12, Y1, Y1

	// Y2 is -1 after a minus sign, which becomes a zero. The cell then moves to the end of its lane.
	VPAND    lowByte<>(SB), Y0, Y3
	VPCMPEQQ minus<>(SB), Y3, Y2
	VPAND    Y2, Y3, Y3
	VPXOR    Y3, Y0, Y0
	VPSUBQ   Y1, Y14, Y3
	VPSLLQ   $3, Y3, Y3
	VPSLLVQ  Y3, Y0, Y0

	// Y4 is -1 if there is a point, Y5 covers the bytes before it, and Y6 those and the point.
	VPCMPEQB Y10, Y0, Y3
	VPCMPEQQ Y11, Y3, Y4
	VPXOR    Y12, Y4, Y4
	VPADDQ   Y12, Y3, Y5
	VPANDN   Y5, Y3, Y5
	VPAND    Y4, Y5, Y5
	VPSLLQ   $8, Y5, Y6
	VPOR     lowByte<>(SB), Y6, Y6
	VPAND    Y4, Y6, Y6

	// The digits before the point move up into its place.
	VPAND  Y5, Y0, Y5
	VPSLLQ $8, Y5, Y5
	VPANDN Y0, Y6, Y0
	VPOR   Y5, Y0, Y0

	// A cell must have up to eight bytes, at least one digit, and nothing else.
	VPADDQ   Y2, Y1, Y3
	VPADDQ   Y4, Y3, Y3
	VPOR     Y1, Y3, Y3
	VPANDN   Y3, Y14, Y3
	VPSUBUSB nines<>(SB), Y0, Y5
	VPOR     Y5, Y3, Y3
	VPTEST   Y3, Y3
	JNZ      done

	// Y6 becomes ten to the power of the bytes after the point.
	VPANDN   Y4, Y6, Y6
	VPAND    ones<>(SB), Y6, Y6
	VPSADBW  Y11, Y6, Y6
	VPERMD   powers<>(SB), Y6, Y6
	VPBLENDD $0xaa, Y13, Y6, Y6
	VSUBPD   Y13, Y6, Y6

	VPMADDUBSW byPairs<>(SB), Y0, Y0
	VPMADDWD   byFours<>(SB), Y0, Y0
	VPMULUDQ   byEights<>(SB), Y0, Y3
	VPSRLQ     $32, Y0, Y0
	VPADDQ     Y3, Y0, Y0
	VPOR       Y13, Y0, Y0
	VSUBPD     Y13, Y0, Y0
	VDIVPD     Y6, Y0, Y0
	VPSLLQ     $63, Y2, Y2
	VPOR       Y2, Y0, Y0
	VMOVDQU    Y0, (DI)(CX*8)
	ADDQ       $4, CX

next:
	CMPQ CX, R9
	JB   four

done:
	VZEROUPPER
	MOVQ CX, ret+80(FP)
	RET
