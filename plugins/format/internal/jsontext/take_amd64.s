#include "textflag.h"

// In both kernels, Y0 is the literal, R8 its size and R9 a bit for each of its bytes. SI is the text,
// DI the places, R10 their number, R11 the values and CX the line. A value starts at AX and ends at BX.

// TAKE_LITERAL sets AX, or leaves the loop if the line's place does not hold the literal.
#define TAKE_LITERAL \
	MOVL      (DI)(CX*4), AX     \
	VPCMPEQB  (SI)(AX*1), Y0, Y1 \
	VPMOVMSKB Y1, DX             \
	ANDNL     R9, DX, DX         \
	JNZ       done               \
	ADDL      R8, AX

#define KEEP_VALUE \
	MOVL BX, (DI)(CX*4)   \
	MOVL AX, (R11)(CX*8)  \
	MOVL BX, 4(R11)(CX*8) \
	INCQ CX

// func takeStringsAVX2(literal, text []byte, places []uint32, values []tuple.Span, stops []uint64) int
TEXT ·takeStringsAVX2(SB), NOSPLIT, $0-128
	MOVQ    literal_base+0(FP), AX
	MOVQ    literal_len+8(FP), R8
	MOVQ    text_base+24(FP), SI
	MOVQ    places_base+48(FP), DI
	MOVQ    places_len+56(FP), R10
	MOVQ    values_base+72(FP), R11
	MOVQ    stops_base+96(FP), R12
	VMOVDQU (AX), Y0
	MOVQ    $-1, R9
	BZHIQ   R8, R9, R9
	XORL    CX, CX
	JMP     next

line:
	TAKE_LITERAL
	CMPB (SI)(AX*1), $'"'
	JNE  done
	LEAL 1(AX), BX

search:
	// Three words of stops are searched without a branch, since lengths are hard to predict.
	// TZCNT gives 64 for an empty word, and sets the carry.
	MOVL    BX, DX
	SHRL    $6, DX
	TZCNTQ  16(R12)(DX*8), R13
	ADDL    $64, R13
	TZCNTQ  8(R12)(DX*8), R14
	CMOVLCC R14, R13
	SHRXQ   BX, (R12)(DX*8), R14
	SHLL    $6, DX
	LEAL    64(DX)(R13*1), R13
	TZCNTQ  R14, R14
	LEAL    (BX)(R14*1), BX
	CMOVLCS R13, BX
	MOVBLZX (SI)(BX*1), DX
	CMPL    DX, $'"'
	JNE     unclosed
	INCL    BX
	KEEP_VALUE

next:
	CMPQ CX, R10
	JB   line

done:
	MOVQ CX, ret+120(FP)
	VZEROUPPER
	RET

unclosed:
	CMPL DX, $' '
	JB   done
	CMPL DX, $'\\'
	JNE  search
	JMP  done

// func takeWholesAVX2(literal, text []byte, places []uint32, values []tuple.Span) int
TEXT ·takeWholesAVX2(SB), NOSPLIT, $0-104
	MOVQ         literal_base+0(FP), AX
	MOVQ         literal_len+8(FP), R8
	MOVQ         text_base+24(FP), SI
	MOVQ         places_base+48(FP), DI
	MOVQ         places_len+56(FP), R10
	MOVQ         values_base+72(FP), R11
	VMOVDQU      (AX), Y0
	MOVQ         $-1, R9
	BZHIQ        R8, R9, R9
	MOVL         $'0', AX
	VMOVD        AX, X2
	VPBROADCASTB X2, Y2
	MOVL         $9, AX
	VMOVD        AX, X3
	VPBROADCASTB X3, Y3
	XORL         CX, CX
	JMP          next

line:
	TAKE_LITERAL
	VMOVDQU   (SI)(AX*1), Y1
	VPCMPEQB  Y2, Y1, Y4
	VPMOVMSKB Y4, R12        // zeros
	VPSUBB    Y2, Y1, Y1
	VPMINUB   Y3, Y1, Y4
	VPCMPEQB  Y1, Y4, Y4
	VPMOVMSKB Y4, DX         // digits

	// The first byte must be a digit, and if the second is one too, not a zero.
	RORXL  $1, DX, R13
	ANDL   R13, R12
	NOTL   DX
	ORL    DX, R12
	TESTL  $1, R12
	JNZ    done
	TZCNTL DX, BX
	ADDL   AX, BX
	CMPB   (SI)(BX*1), $','
	JEQ    ended
	CMPB   (SI)(BX*1), $'}'
	JNE    done

ended:
	KEEP_VALUE

next:
	CMPQ CX, R10
	JB   line

done:
	MOVQ CX, ret+96(FP)
	VZEROUPPER
	RET
