// Package jsontext reads parts of valid, compact JSON in place.
package jsontext

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"
)

// Kind returns the first byte of a value: one of " [ { t f n, or 0 for a number.
func Kind(value []byte) byte {
	if len(value) == 0 || value[0] == '-' || value[0]-'0' < 10 {
		return 0
	}
	return value[0]
}

// end returns where the value that starts at start ends.
func end(text []byte, start int) int {
	depth := 0
	for i := start; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; depth < 0 {
				return i
			}
		case ',', ':':
			if depth == 0 {
				return i
			}
		}
	}
	return len(text)
}

// Items is an array or an object.
type Items []byte

// All yields the start and end of each element, or of each key and then its value.
func (text Items) All(yield func(start, end int) bool) {
	for start := 1; start < len(text)-1; {
		stop := end(text, start)
		if !yield(start, stop) {
			return
		}
		start = stop + 1
	}
}

// Len returns the number of elements or members.
func (text Items) Len() int {
	count := 0
	for range text.All {
		count++
	}
	if Kind(text) == '{' {
		return count / 2
	}
	return count
}

// Member finds the value of key, if value is an object. The last of a repeated key wins.
func Member(value, key []byte) (start, end int, found bool) {
	if Kind(value) != '{' {
		return 0, 0, false
	}
	isKey, wanted := true, false
	for from, to := range Items(value).All {
		if isKey {
			wanted = bytes.Equal(Unquote(value[from:to]), key)
		} else if wanted {
			start, end, found = from, to, true
		}
		isKey = !isKey
	}
	return start, end, found
}

// Element finds an element, if value is an array. A negative index counts from the end.
func Element(value []byte, index int64) (start, end int, found bool) {
	if Kind(value) != '[' {
		return 0, 0, false
	}
	if index < 0 {
		index += int64(Items(value).Len())
	}
	for from, to := range Items(value).All {
		if index == 0 {
			return from, to, true
		}
		index--
	}
	return 0, 0, false
}

// Unquote returns a string's contents, and any other value as it is.
func Unquote(value []byte) []byte {
	if len(value) < 2 || value[0] != '"' {
		return value
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	var text string
	_ = json.Unmarshal(value, &text) // the value is valid
	return []byte(text)
}

// Order compares two numbers or two strings.
func Order(a, b []byte) (order int, ok bool) {
	switch {
	case Kind(a) == '"' && Kind(b) == '"':
		return bytes.Compare(Unquote(a), Unquote(b)), true
	case Kind(a) != 0 || Kind(b) != 0:
		return 0, false
	case isWhole(a) && isWhole(b):
		return compareWhole(a, b), true
	}
	x, _ := strconv.ParseFloat(string(a), 64) // too large reads as an infinity, which still orders
	y, _ := strconv.ParseFloat(string(b), 64)
	return cmp.Compare(x, y), true
}

func isWhole(number []byte) bool {
	return len(number) > 0 && !bytes.ContainsAny(number, ".eE") && string(number) != "-0"
}

func compareWhole(a, b []byte) int {
	switch {
	case a[0] == '-' && b[0] == '-':
		a, b = b, a
	case a[0] == '-':
		return -1
	case b[0] == '-':
		return 1
	}
	return cmp.Or(cmp.Compare(len(a), len(b)), bytes.Compare(a, b))
}

// Equal compares by meaning: escapes, number spellings and member order do not count.
func Equal(a, b []byte) bool {
	switch {
	case bytes.Equal(a, b):
		return true
	case Kind(a) != Kind(b):
		return false
	case Kind(a) == '[' || Kind(a) == '{':
		x, y := children(a), children(b)
		for key, value := range x {
			if other, ok := y[key]; !ok || !Equal(value, other) {
				return false
			}
		}
		return len(x) == len(y)
	}
	order, ok := Order(a, b)
	return ok && order == 0
}

// children returns an object's values by key, or an array's by index.
func children(value []byte) map[string][]byte {
	all, key, position := map[string][]byte{}, "", 0
	for from, to := range Items(value).All {
		switch {
		case Kind(value) == '[':
			all[strconv.Itoa(position)] = value[from:to]
		case position%2 == 0:
			key = string(Unquote(value[from:to]))
		default:
			all[key] = value[from:to]
		}
		position++
	}
	return all
}

// Members yields each key of an object, still quoted, and its value.
func (text Items) Members(yield func(key, value []byte) bool) {
	var key []byte
	for from, to := range text.All {
		if key == nil {
			key = text[from:to]
			continue
		}
		if !yield(key, text[from:to]) {
			return
		}
		key = nil
	}
}

// Depth returns how many arrays and objects enclose the most enclosed part of value.
func Depth(value []byte) int {
	depth, deepest := 0, 0
	for i := 0; i < len(value); i++ {
		switch value[i] {
		case '"':
			i = end(value, i) - 1
		case '[', '{':
			depth++
			deepest = max(deepest, depth)
		case ']', '}':
			depth--
		}
	}
	return deepest
}
