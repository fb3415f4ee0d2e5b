//go:build !amd64

package jsontext

import "tridentctl/plugins/tuple"

func takeStrings(l *literal, text []byte, stops []uint64, places []uint32, values []tuple.Span) int {
	return takeStringsPlain(l, text, stops, places, values)
}

func takeWholes(l *literal, text []byte, places []uint32, values []tuple.Span) int {
	return takeWholesPlain(l, text, places, values)
}
