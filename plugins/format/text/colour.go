package text

import "bytes"

const escape = 0x1b

// HasColours reports whether text may hold the codes that colour a terminal's output.
func HasColours(text []byte) bool { return bytes.IndexByte(text, escape) >= 0 }

// AppendUncoloured appends text without those codes, which ECMA-48 calls control sequences.
func AppendUncoloured(dst, text []byte) []byte {
	for {
		before, after, found := bytes.Cut(text, []byte{escape, '['})
		// Parameters are followed by one final byte.
		end := bytes.IndexFunc(after, func(r rune) bool { return r < ' ' || r >= '@' })
		switch {
		case !found || end < 0:
			return append(dst, text...)
		case after[end] < '@' || after[end] > '~':
			dst, text = append(dst, text[:len(text)-len(after)]...), after
		default:
			dst, text = append(dst, before...), after[end+1:]
		}
	}
}
