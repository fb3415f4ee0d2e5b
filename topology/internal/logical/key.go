package logical

import "slices"

// Key is a unique key: no two current rows agree in all of its parts.
type Key struct {
	// Parts lists the fields that hold each part. There are several once a field is
	// copied. A key without parts means that there is at most one row.
	Parts [][]int
}

// NewKey returns the key that is made of some fields.
func NewKey(fields []int) *Key {
	key := &Key{}
	for _, field := range fields {
		key.Parts = append(key.Parts, []int{field})
	}
	return key
}

// After returns the key of an operation that gives at most one tuple for each that it takes,
// or nil if it drops a part. Source gives the input field that an output field copies, or -1.
func (k *Key) After(width int, source func(field int) int) *Key {
	if k == nil {
		return nil
	}
	partOf := k.partOf()
	after := &Key{Parts: make([][]int, len(k.Parts))}
	for field := range width {
		if part, inKey := partOf[source(field)]; inKey {
			after.Parts[part] = append(after.Parts[part], field)
		}
	}
	if slices.ContainsFunc(after.Parts, func(fields []int) bool { return len(fields) == 0 }) {
		return nil
	}
	return after
}

// Is reports whether the fields hold each part of the key once, and nothing else.
func (k *Key) Is(fields []int) bool {
	if k == nil || len(fields) != len(k.Parts) {
		return false
	}
	partOf, found := k.partOf(), map[int]bool{}
	for _, field := range fields {
		if part, inKey := partOf[field]; inKey {
			found[part] = true
		}
	}
	return len(found) == len(k.Parts)
}

func (k *Key) partOf() map[int]int {
	parts := map[int]int{}
	for part, fields := range k.Parts {
		for _, field := range fields {
			parts[field] = part
		}
	}
	return parts
}
