// Command gen writes the AVX2 kernels of package scan. It is a module of its
// own, so that avo is no dependency of tridentctl.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	mark()
	newlines()
	list()
	Generate()
}

func mark() {
	TEXT("markAVX2", NOSPLIT, "func(dst []uint64, data []byte, a, b, low, width byte)")
	dst, words := Load(Param("dst").Base(), GP64()), Load(Param("dst").Len(), GP64())
	data := Load(Param("data").Base(), GP64())
	a, b, low, width := broadcast("a"), broadcast("b"), broadcast("low"), broadcast("width")
	TESTQ(words, words)
	JZ(LabelRef("done"))

	Label("block")
	for half := range 2 {
		text, isA, isB, offset, within, marks := YMM(), YMM(), YMM(), YMM(), YMM(), GP32()
		VMOVDQU(Mem{Base: data, Disp: 32 * half}, text)
		VPCMPEQB(a, text, isA)
		VPCMPEQB(b, text, isB)
		VPSUBB(low, text, offset)
		VPMINUB(width, offset, within)
		VPCMPEQB(offset, within, within)
		VPOR(isA, isB, isB)
		VPOR(isB, within, within)
		VPMOVMSKB(within, marks)
		MOVL(marks, Mem{Base: dst, Disp: 4 * half})
	}
	ADDQ(Imm(64), data)
	ADDQ(Imm(8), dst)
	DECQ(words)
	JNZ(LabelRef("block"))

	Label("done")
	VZEROUPPER()
	RET()
}

// newlines is usually the first to read a buffer on its core, so it prefetches.
func newlines() {
	TEXT("newlinesAVX2", NOSPLIT, "func(dst []uint64, data []byte, lf, cr byte) (returns, high uint32)")
	dst, words := Load(Param("dst").Base(), GP64()), Load(Param("dst").Len(), GP64())
	data := Load(Param("data").Base(), GP64())
	lf, cr, returns, all := broadcast("lf"), broadcast("cr"), YMM(), YMM()
	VPXOR(returns, returns, returns)
	VPXOR(all, all, all)
	TESTQ(words, words)
	JZ(LabelRef("done"))

	Label("block")
	PREFETCHT0(Mem{Base: data, Disp: 2048})
	for half := range 2 {
		text, isLF, isCR, marks := YMM(), YMM(), YMM(), GP32()
		VMOVDQU(Mem{Base: data, Disp: 32 * half}, text)
		VPCMPEQB(lf, text, isLF)
		VPCMPEQB(cr, text, isCR)
		VPOR(text, all, all)
		VPOR(isCR, returns, returns)
		VPMOVMSKB(isLF, marks)
		MOVL(marks, Mem{Base: dst, Disp: 4 * half})
	}
	ADDQ(Imm(64), data)
	ADDQ(Imm(8), dst)
	DECQ(words)
	JNZ(LabelRef("block"))

	Label("done")
	for i, vector := range []reg.VecVirtual{returns, all} {
		marks := GP32()
		VPMOVMSKB(vector, marks)
		Store(marks, ReturnIndex(i))
	}
	VZEROUPPER()
	RET()
}

func broadcast(name string) reg.VecVirtual {
	value, vector := GP32(), YMM()
	Load(Param(name), value)
	VMOVD(value, vector.AsX())
	VPBROADCASTB(vector.AsX(), vector)
	return vector
}

// list writes positions four at a time, past the last bit if need be.
func list() {
	TEXT("listBMI", NOSPLIT, "func(dst []uint32, bitmap []uint64)")
	dst := Load(Param("dst").Base(), GP64())
	bitmap, words := Load(Param("bitmap").Base(), GP64()), Load(Param("bitmap").Len(), GP64())
	base, word, out, count := GP32(), GP64(), GP64(), GP64()
	XORL(base, base)
	TESTQ(words, words)
	JZ(LabelRef("done"))

	Label("word")
	MOVQ(Mem{Base: bitmap}, word)
	MOVQ(dst, out)
	POPCNTQ(word, count)
	LEAQ(Mem{Base: dst, Index: count, Scale: 4}, dst)

	Label("four")
	for i := range 4 {
		position := GP64()
		TZCNTQ(word, position)
		BLSRQ(word, word)
		ADDL(base, position.As32())
		MOVL(position.As32(), Mem{Base: out, Disp: 4 * i})
	}
	ADDQ(Imm(16), out)
	CMPQ(out, dst)
	JB(LabelRef("four"))

	ADDL(Imm(64), base)
	ADDQ(Imm(8), bitmap)
	DECQ(words)
	JNZ(LabelRef("word"))

	Label("done")
	RET()
}
