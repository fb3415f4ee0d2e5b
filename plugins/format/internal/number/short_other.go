//go:build !amd64

package number

import "tridentctl/plugins/tuple"

func readShortInts([]int64, []tuple.Span, []byte) int { return 0 }

func readShortFloats([]float64, []tuple.Span, []byte, byte) int { return 0 }
