package multiset

import "iter"

// Holder is a plugins.Accumulator whose running values are collections of members. The engine can
// keep a large collection on disk, and add to it there without loading it.
type Holder interface {
	Summary() Summary
	// Size returns about the number of a group's members.
	Size(group uint32) int
	// EachMember lends visit a group's members until it returns false. They come in rising order,
	// or for a List in their own. The bytes are stored, so they must not change between versions.
	EachMember(group uint32, visit func(member []byte, count int64) bool)
	// Fill gives an empty group its members, which come as EachMember gives them.
	Fill(group uint32, members iter.Seq2[[]byte, int64]) error
}

// Summary says how a Holder's result follows from its members.
type Summary struct {
	// Distinct is set if it is the number of members whose counts are not zero.
	Distinct bool
	// Place is set if it is the result of one member alone. It is given the sum of the counts,
	// and returns that member's place, counting from 0 and counting repeats.
	Place func(total int64) int64
	// List is set if it needs every member, in the order in which they were added.
	List bool
}
