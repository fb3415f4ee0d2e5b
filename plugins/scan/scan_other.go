//go:build !amd64

package scan

func mark(dst []uint64, data []byte, s Set)     { markPlain(dst, data, s) }
func newlines(dst []uint64, data []byte) Survey { return newlinesPlain(dst, data) }
func list(dst []uint32, bitmap []uint64)        { listPlain(dst, bitmap) }
func countNewlines(blocks []byte) (int, bool)   { return countNewlinesPlain(blocks) }
