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
	countNewlines()
	list("listBMI", 4)
	list("listSparseBMI", 1)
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

// countNewlines takes whole blocks of 64 bytes.
func countNewlines() {
	TEXT("countNewlinesAVX2", NOSPLIT, "func(data []byte, lf, cr byte) (feeds int, returns uint32)")
	data, left := Load(Param("data").Base(), GP64()), Load(Param("data").Len(), GP64())
	lf, cr, returns, feeds := broadcast("lf"), broadcast("cr"), YMM(), GP64()
	VPXOR(returns, returns, returns)
	XORQ(feeds, feeds)
	TESTQ(left, left)
	JZ(LabelRef("done"))

	Label("block")
	PREFETCHT0(Mem{Base: data, Disp: 2048})
	for half := range 2 {
		text, isLF, isCR, marks := YMM(), YMM(), YMM(), GP64()
		VMOVDQU(Mem{Base: data, Disp: 32 * half}, text)
		VPCMPEQB(lf, text, isLF)
		VPCMPEQB(cr, text, isCR)
		VPOR(isCR, returns, returns)
		VPMOVMSKB(isLF, marks.As32())
		POPCNTL(marks.As32(), marks.As32())
		ADDQ(marks, feeds)
	}
	ADDQ(Imm(64), data)
	SUBQ(Imm(64), left)
	JNZ(LabelRef("block"))

	Label("done")
	marks := GP32()
	VPMOVMSKB(returns, marks)
	Store(feeds, ReturnIndex(0))
	Store(marks, ReturnIndex(1))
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

// list writes several positions at a time, past the last bit if need be.
func list(name string, several int) {
	TEXT(name, NOSPLIT, "func(dst []uint32, bitmap []uint64)")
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

	Label("several")
	for i := range several {
		position := GP64()
		TZCNTQ(word, position)
		BLSRQ(word, word)
		ADDL(base, position.As32())
		MOVL(position.As32(), Mem{Base: out, Disp: 4 * i})
	}
	ADDQ(Imm(uint64(4*several)), out)
	CMPQ(out, dst)
	JB(LabelRef("several"))

	ADDL(Imm(64), base)
	ADDQ(Imm(8), bitmap)
	DECQ(words)
	JNZ(LabelRef("word"))

	Label("done")
	RET()
}
