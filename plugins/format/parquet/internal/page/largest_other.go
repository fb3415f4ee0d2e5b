//go:build !amd64

package page

import "slices"

// Largest is slices.Max.
func Largest(numbers []uint32) uint32 { return slices.Max(numbers) }
