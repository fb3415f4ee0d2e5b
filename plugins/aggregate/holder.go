package aggregate

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"

	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
)

// The methods in this file implement multiset.Holder.

func (*distinctCounter) Summary() multiset.Summary { return multiset.Summary{Distinct: true} }
func (a *distinctCounter) Size(g uint32) int       { return int(a.groups[g].length) }

// EachMember gives a word in big-endian form, so that neighbouring numbers are stored together.
func (a *distinctCounter) EachMember(g uint32, visit func([]byte, int64) bool) {
	entries := a.entries(nil, g)
	if a.hasKeys() {
		slices.SortFunc(entries, func(x, y uint32) int { return bytes.Compare(a.key(x), a.key(y)) })
		for _, entry := range entries {
			if !visit(a.key(entry), 1) {
				return
			}
		}
		return
	}
	words, member := make([]uint64, len(entries)), make([]byte, 8)
	for i, entry := range entries {
		words[i] = a.word(entry)
	}
	slices.Sort(words)
	for _, word := range words {
		binary.BigEndian.PutUint64(member, word)
		if !visit(member, 1) {
			return
		}
	}
}

func (a *distinctCounter) Fill(g uint32, members iter.Seq2[[]byte, int64]) error {
	for member := range members {
		switch {
		case a.hasKeys() && len(member) > 0:
			a.insertKey(g, member)
		case !a.hasKeys() && len(member) == 8:
			a.insert(g, binary.BigEndian.Uint64(member), nil)
		default:
			return tuple.ErrMalformed
		}
	}
	return nil
}

func (*collector) Summary() multiset.Summary { return multiset.Summary{List: true} }
func (a *collector) Size(g uint32) int       { return int(a.groups[g].length) }

func (a *collector) EachMember(g uint32, visit func([]byte, int64) bool) {
	var member []byte
	for _, entry := range a.entries(nil, g) {
		member = a.values.EncodeValue(member[:0], int(entry))
		if !visit(member, 1) {
			return
		}
	}
}

func (a *collector) Fill(g uint32, members iter.Seq2[[]byte, int64]) error {
	for member := range members {
		if _, err := a.values.DecodeValue(member); err != nil {
			return err
		}
		a.link(g)
	}
	return nil
}
