package plugins

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"

	"tridentctl/plugins/internal/bigarray"
	"tridentctl/plugins/tuple"
)

// Fold is a short way to write an aggregate whose running value S has a fixed size:
// a sized number, a bool, or an array or struct of those with exported fields. An
// empty group has the zero S. The bytes of S are stored, so its layout must not change.
type Fold[S comparable] struct {
	Result  tuple.Type
	Reducer bool // as in Aggregate
	// Add adds one row of the arguments. It is not called if any of them is nil.
	Add func(value S, args []*tuple.Vector, row int) S
	// Withdraw, if set, undoes Add exactly, and lets the aggregate take an updating
	// stream. It may be called on the zero S, so the value must be able to go below zero.
	Withdraw func(value S, args []*tuple.Vector, row int) S
	// Merge joins the values of two runs of tuples. Either may be empty.
	Merge func(earlier, later S) S
	// Finish appends one result to out.
	Finish func(value S, out *tuple.Vector)
}

// Aggregate returns what an AggregateType's Bind must.
func (f Fold[S]) Aggregate() (Aggregate, error) {
	if t := reflect.TypeFor[S](); !isStorable(t) {
		return Aggregate{}, fmt.Errorf("the plugin's running value, %v, cannot be stored: it needs a fixed size and exported fields", t)
	}
	bound := Aggregate{Result: f.Result, Reducer: f.Reducer, New: func() Accumulator { return &folder[S]{fold: &f} }}
	if f.Withdraw != nil {
		bound.Updating = func() Accumulator { return &folder[S]{fold: &f, weighted: true} }
	}
	return bound, nil
}

func isStorable(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isStorable(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !field.IsExported() || !isStorable(field.Type) {
				return false
			}
		}
		return true
	case reflect.Pointer, reflect.Interface, reflect.Slice:
		return false
	}
	return binary.Size(reflect.Zero(t).Interface()) > 0
}

type folder[S comparable] struct {
	fold   *Fold[S]
	values []S
	// weighted is set if the last argument is the weights of an updating stream.
	weighted bool
}

func (a *folder[S]) Grow(n int) {
	a.values = append(a.values, make([]S, max(0, n-len(a.values)))...)
}

func (a *folder[S]) MemoryBytes() int { return bigarray.Bytes(a.values) }

func (a *folder[S]) Reset() { a.values = a.values[:0] }

func (a *folder[S]) Update(groups []uint32, args []*tuple.Vector) {
	var weights []int64
	if last := len(args) - 1; a.weighted {
		args, weights = args[:last], args[last].Ints
	}
	for row, g := range groups {
		switch {
		case slices.ContainsFunc(args, func(arg *tuple.Vector) bool { return arg.IsNil(row) }):
		case a.weighted && weights[row] < 0:
			a.values[g] = a.fold.Withdraw(a.values[g], args, row)
		default:
			a.values[g] = a.fold.Add(a.values[g], args, row)
		}
	}
}

func (a *folder[S]) Merge(groups []uint32, later Accumulator, sources []uint32) {
	added := later.(*folder[S]).values
	for i, g := range groups {
		a.values[g] = a.fold.Merge(a.values[g], added[sources[i]])
	}
}

func (a *folder[S]) Result(out *tuple.Vector, groups []uint32) {
	for _, g := range groups {
		a.fold.Finish(a.values[g], out)
	}
}

func (a *folder[S]) Encode(dst []byte) []byte {
	dst, _ = binary.Append(dst, binary.LittleEndian, a.values) // Aggregate has checked the type
	return dst
}

func (a *folder[S]) Decode(src []byte, n int) ([]byte, error) {
	size, had := binary.Size(new(S)), len(a.values)
	if n < 0 || size > 0 && n > len(src)/size {
		return nil, tuple.ErrMalformed
	}
	a.Grow(had + n)
	_, err := binary.Decode(src, binary.LittleEndian, a.values[had:])
	return src[n*size:], err
}
