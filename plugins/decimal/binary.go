package decimal

// Encode appends the stored form: a zigzag varint, as in encoding/binary but up to 128 bits.
func (x Unscaled) Encode(dst []byte) []byte {
	sign := uint64(int64(x.hi) >> 63)
	lo, hi := x.lo<<1^sign, (x.hi<<1|x.lo>>63)^sign
	for hi != 0 || lo >= 0x80 {
		dst = append(dst, byte(lo)|0x80)
		lo, hi = lo>>7|hi<<57, hi>>7
	}
	return append(dst, byte(lo))
}

// Decode reads a stored number, and returns its size in bytes, or 0 if it is malformed.
func Decode(src []byte) (x Unscaled, size int) {
	x, size = decodeVarint(src)
	if !x.inRange() {
		return Unscaled{}, 0
	}
	return x, size
}

func decodeVarint(src []byte) (x Unscaled, size int) {
	const last = 128 / 7 // the byte that holds the top two bits
	var lo, hi uint64
	for i, b := range src {
		if i == last && b > 3 {
			break
		}
		if group, shift := uint64(b&0x7f), uint(7*i); shift < 64 {
			lo, hi = lo|group<<shift, hi|group>>(64-shift)
		} else {
			hi |= group << (shift - 64)
		}
		if b < 0x80 {
			sign := -(lo & 1)
			return Unscaled{(lo>>1 | hi<<63) ^ sign, hi>>1 ^ sign}, i + 1
		}
	}
	return Unscaled{}, 0
}
