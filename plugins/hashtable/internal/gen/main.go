// Command gen writes the AVX2 kernels of package hashtable. It is a module of its
// own, so that avo is no dependency of tridentctl.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These are as in package hashtable.
const (
	bucketSlots = 8
	shardBits   = 6
	maxInline   = 15
	longKey     = 0xff << 56
)

func main() {
	mark()
	prefetchKeys()
	probe()
	prefetchLong()
	inlineTexts()
	Generate()
}

func base(name string) reg.Register   { return Load(Param(name).Base(), GP64()) }
func length(name string) reg.Register { return Load(Param(name).Len(), GP64()) }

func constant(x uint64) reg.GPVirtual {
	r := GP64()
	MOVQ(U64(x), r)
	return r
}

// loop runs body for each index of a slice that is not empty.
func loop(name string, body func(i reg.GPVirtual)) {
	i := GP64()
	XORL(i.As32(), i.As32())
	Label("loop")
	body(i)
	INCQ(i)
	end, _ := Param(name).Len().Resolve()
	CMPQ(i, end.Addr)
	JB(LabelRef("loop"))
}

func word(slice, i reg.Register) Mem { return Mem{Base: slice, Index: i, Scale: 4} }

// slotMask returns len(slots)-1, and its complement in each lane.
func slotMask() (mask reg.GPVirtual, tagBits reg.VecVirtual) {
	mask, tagBits = GP64(), YMM()
	Load(Param("slots").Len(), mask)
	NEGQ(mask)
	VMOVD(mask.As32(), tagBits.AsX())
	VPBROADCASTD(tagBits.AsX(), tagBits)
	NOTQ(mask)
	return mask, tagBits
}

// matches returns a bit for each slot of a bucket that has the tag.
func matches(bucket Op, tag, tagBits reg.VecVirtual) reg.GPVirtual {
	tags, found := YMM(), GP64()
	VPAND(bucket, tagBits, tags)
	VPCMPEQD(tags, tag, tags)
	VMOVMSKPS(tags, found.As32())
	return found
}

// split returns the two halves of a mark.
func split(mark Mem, mask reg.GPVirtual, tagBits reg.VecVirtual) (at reg.GPVirtual, tag reg.VecVirtual) {
	at, tag = GP64(), YMM()
	MOVL(mark, at.As32())
	ANDL(mask.As32(), at.As32())
	VPBROADCASTD(mark, tag)
	VPAND(tag, tagBits, tag)
	return at, tag
}

func mark() {
	TEXT("markAVX2", NOSPLIT, "func(marks, rows []uint32, given []struct{lo, hi uint64}, slots []uint32, longs *[256]uint8) (count int)")
	marks, rows, given, slots := base("marks"), base("rows"), base("given"), base("slots")
	long, first := constant(longKey), length("slots")
	tagBits := GP64()
	MOVQ(first, tagBits)
	NEGQ(tagBits)
	SUBQ(Imm(bucketSlots), first)
	keys, _ := Param("given").Len().Resolve()
	longs, count := Load(Param("longs"), GP64()), constant(0)
	factors := GLOBL("factors", RODATA|NOPTR)
	for i, factor := range []uint64{0x9e3779b97f4a7c15, 0xd6e8feb86659fd93, 0xa0761d6478bd642f} {
		DATA(8*i, U64(factor))
	}
	loop("rows", func(i reg.GPVirtual) {
		row, hi := GP64(), GP64()
		MOVL(word(rows, i), row.As32())
		CMPQ(row, keys.Addr)
		JAE(LabelRef("outside"))
		SHLQ(Imm(4), row)
		MOVQ(Mem{Base: given, Index: row, Scale: 1}, reg.RAX)
		MOVQ(Mem{Base: given, Index: row, Scale: 1, Disp: 8}, hi)
		CMPQ(hi, long)
		CMOVQHI(long, hi)
		MOVB(i.As8(), Mem{Base: longs, Index: count, Scale: 1})
		SBBQ(I8(-1), count) // adds 1 unless the key is below longKey
		XORQ(factors, reg.RAX)
		XORQ(factors.Offset(8), hi)
		MULQ(hi)
		XORQ(reg.RDX, reg.RAX)
		MULQ(factors.Offset(16))
		XORQ(reg.RAX, reg.RDX)
		MOVL(reg.EDX, reg.EAX)
		ANDQ(first, reg.RAX)
		PREFETCHT0(word(slots, reg.RAX))
		SHRQ(Imm(32-shardBits), reg.RDX)
		ANDL(tagBits.As32(), reg.EDX)
		ORL(reg.EDX, reg.EAX)
		ORL(U32(1<<31), reg.EAX)
		MOVL(reg.EAX, word(marks, i))
	})
	Label("done")
	Store(count, Return("count"))
	RET()
	Label("outside")
	MOVQ(I32(-1), count)
	JMP(LabelRef("done"))
}

func prefetchKeys() {
	TEXT("prefetchKeysAVX2", NOSPLIT, "func(marks, slots []uint32, own []struct{lo, hi uint64})")
	marks, slots, own := base("marks"), base("slots"), base("own")
	mask, tagBits := slotMask()
	loop("marks", func(i reg.GPVirtual) {
		at, tag := split(word(marks, i), mask, tagBits)
		found, id := matches(word(slots, at), tag, tagBits), GP64()
		TZCNTL(found.As32(), id.As32())
		ANDL(Imm(bucketSlots-1), id.As32())
		ADDL(id.As32(), at.As32())
		MOVL(word(slots, at), id.As32())
		ANDL(mask.As32(), id.As32())
		TESTL(found.As32(), found.As32())
		CMOVLEQ(found.As32(), id.As32()) // a new key fetches nothing new
		ADDQ(id, id)
		PREFETCHT0(Mem{Base: own, Index: id, Scale: 8})
	})
	VZEROUPPER()
	RET()
}

func probe() {
	TEXT("probeAVX2", NOSPLIT, "func(marks, rows, ids []uint32, given, own []struct{lo, hi uint64}, slots []uint32, adds bool) (count int)")
	marks, rows, ids, given, own, slots := base("marks"), base("rows"), base("ids"), base("given"), base("own"), base("slots")
	count, _ := Return("count").Resolve()
	adds, _ := Param("adds").Resolve()
	MOVQ(length("own"), count.Addr)
	mask, tagBits := slotMask()
	key, id, other, differing, bucket := GP64(), GP64(), GP64(), GP32(), YMM()
	var i, at, found reg.GPVirtual
	held := Mem{Base: own, Index: other, Scale: 8}
	loop("rows", func(index reg.GPVirtual) {
		var tag reg.VecVirtual
		i = index
		MOVL(word(rows, i), key.As32())
		SHLQ(Imm(4), key)
		ADDQ(given, key)
		at, tag = split(word(marks, i), mask, tagBits)

		Label("bucket")
		VMOVDQU(word(slots, at), bucket)
		found = matches(bucket, tag, tagBits)
		TESTL(found.As32(), found.As32())
		JZ(LabelRef("absent"))

		Label("candidate")
		TZCNTL(found.As32(), id.As32())
		ADDL(at.As32(), id.As32())
		MOVL(word(slots, id), id.As32())
		ANDL(mask.As32(), id.As32())
		LEAQ(Mem{Base: id, Index: id, Scale: 1}, other)
		equal := XMM()
		VMOVDQU(held, equal)
		VPCMPEQB(Mem{Base: key}, equal, equal)
		VPMOVMSKB(equal, differing)
		XORL(U32(0xffff), differing)
		JNZ(LabelRef("differs"))

		Label("settled")
		MOVL(id.As32(), word(ids, i))
	})
	VZEROUPPER()
	RET()

	Label("differs") // but long keys may differ in the places of their bytes
	TESTL(U32(0x80ff), differing)
	JNZ(LabelRef("next"))
	CMPB(Mem{Base: key, Disp: 15}, Imm(longKey>>56))
	JE(LabelRef("settled"))
	Label("next")
	BLSRL(found.As32(), found.As32())
	JNZ(LabelRef("candidate"))

	Label("absent")
	VMOVMSKPS(bucket, found.As32())
	POPCNTL(found.As32(), found.As32())
	ADDL(found.As32(), at.As32())
	ANDL(mask.As32(), at.As32())
	CMPL(found.As32(), Imm(bucketSlots))
	JE(LabelRef("bucket"))
	MOVL(U32(0xffffffff), id.As32())
	CMPB(adds.Addr, Imm(0))
	JE(LabelRef("settled"))

	MOVQ(count.Addr, id)
	LEAQ(Mem{Base: id, Disp: 1}, other)
	MOVQ(other, count.Addr)
	ANDNL(word(marks, i), mask.As32(), found.As32())
	ORL(id.As32(), found.As32())
	MOVL(found.As32(), word(slots, at))
	LEAQ(Mem{Base: id, Index: id, Scale: 1}, other)
	added := XMM()
	VMOVDQU(Mem{Base: key}, added)
	VMOVDQU(added, held)
	JMP(LabelRef("settled"))
}

func prefetchLong() {
	TEXT("prefetchLongSSE", NOSPLIT, "func(places []uint8, rows []uint32, keys []struct{lo, hi uint64}, arena []byte)")
	places, rows, keys, count, arena, long := base("places"), base("rows"), base("keys"), length("keys"), base("arena"), constant(longKey)
	zero := constant(0)
	loop("places", func(i reg.GPVirtual) {
		row := GP64()
		MOVBLZX(Mem{Base: places, Index: i, Scale: 1}, row.As32())
		MOVL(word(rows, row), row.As32())
		CMPQ(row, count)
		CMOVQCC(zero, row) // out of range
		ADDQ(row, row)
		MOVQ(Mem{Base: keys, Index: row, Scale: 8, Disp: 8}, row)
		SUBQ(long, row)
		CMOVQCS(zero, row) // not long
		PREFETCHT0(Mem{Base: arena, Index: row, Scale: 1})
		PREFETCHT0(Mem{Base: arena, Index: row, Scale: 1, Disp: 64})
	})
	RET()
}

func inlineTexts() {
	TEXT("inlineTextsAVX2", NOSPLIT, "func(keys []struct{lo, hi uint64}, spans []struct{Start, End uint32}, text []byte, masks *[16]struct{lo, hi uint64}) (count int)")
	keys, spans, text, last, masks := base("keys"), base("spans"), base("text"), length("text"), Load(Param("masks"), GP64())
	SUBQ(Imm(16), last)
	var count reg.GPVirtual
	loop("keys", func(i reg.GPVirtual) {
		start, n, twice, key := GP64(), GP64(), GP64(), XMM()
		count = i
		MOVL(Mem{Base: spans, Index: i, Scale: 8}, start.As32())
		MOVL(Mem{Base: spans, Index: i, Scale: 8, Disp: 4}, n.As32())
		SUBL(start.As32(), n.As32())
		CMPL(n.As32(), Imm(maxInline))
		JA(LabelRef("done"))
		CMPQ(start, last)
		JG(LabelRef("done"))
		VMOVDQU(Mem{Base: text, Index: start, Scale: 1}, key)
		LEAQ(Mem{Base: n, Index: n, Scale: 1}, twice)
		VPAND(Mem{Base: masks, Index: twice, Scale: 8}, key, key)
		VPINSRB(Imm(15), n.As32(), key, key)
		VMOVDQU(key, Mem{Base: keys})
		ADDQ(Imm(16), keys)
	})
	Label("done")
	Store(count, Return("count"))
	RET()
}
