package jsontext

import (
	"tridentctl/plugins/format/internal/number"
	"tridentctl/plugins/tuple"
)

// takeStringsPlain takes a literal and then a string with no escape at each place, and moves the place
// past them. It stops at the first place that has something else, and returns how many it took.
func takeStringsPlain(l *literal, text []byte, stops []uint64, places []uint32, values []tuple.Span) int {
	values = values[:len(places)]
	for i, at := range places {
		start := at + l.size
		if !l.isAt(text, at) || text[start] != '"' {
			return i
		}
		end := nearStop(stops, start+1)
		for text[end] != '"' {
			if text[end] < ' ' || text[end] == '\\' {
				return i
			}
			end = nearStop(stops, end)
		}
		places[i], values[i] = end+1, tuple.Span{Start: start, End: end + 1}
	}
	return len(places)
}

// takeWholesPlain is takeStringsPlain for numbers that are only digits.
func takeWholesPlain(l *literal, text []byte, places []uint32, values []tuple.Span) int {
	values = values[:len(places)]
	for i, at := range places {
		start := at + l.size
		if !l.isAt(text, at) {
			return i
		}
		end := number.SkipDigits(text, start)
		if end == start || text[start] == '0' && end > start+1 || text[end] != ',' && text[end] != '}' {
			return i
		}
		places[i], values[i] = end, tuple.Span{Start: start, End: end}
	}
	return len(places)
}
