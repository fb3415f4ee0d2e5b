package plugins

import (
	"errors"
	"slices"
	"testing"

	"tridentctl/plugins/tuple"
)

type digits struct {
	Value, Scale int64
}

// joinDigits depends on order, so a wrong merge shows.
var joinDigits = Fold[digits]{
	Result: tuple.Int,
	Add: func(d digits, args []*tuple.Vector, row int) digits {
		return digits{10*d.Value + args[0].Ints[row], 10 * max(d.Scale, 1)}
	},
	Merge: func(a, b digits) digits {
		return digits{a.Value*max(b.Scale, 1) + b.Value, max(a.Scale, 1) * max(b.Scale, 1)}
	},
	Finish: func(d digits, out *tuple.Vector) { out.AppendInt(d.Value) },
}

func TestFoldUpdatesMergesAndIsStored(t *testing.T) {
	aggregate, err := joinDigits.Aggregate()
	if err != nil {
		t.Fatal(err)
	}
	earlier, later, loaded := aggregate.New(), aggregate.New(), aggregate.New()
	earlier.Grow(1)
	earlier.Update([]uint32{0}, []*tuple.Vector{{Type: tuple.Int, Ints: []int64{9}}})
	earlier.Reset()
	earlier.Grow(3)
	earlier.Update([]uint32{0, 1, 0, 0}, []*tuple.Vector{{Type: tuple.Int, Ints: []int64{1, 2, 9, 3}, Nils: []bool{false, false, true, false}}})
	later.Grow(2)
	later.Update([]uint32{0, 1, 1}, []*tuple.Vector{{Type: tuple.Int, Ints: []int64{4, 5, 6}}})

	stored := later.Encode(nil)
	if _, err := aggregate.New().Decode(stored[1:], 2); !errors.Is(err, tuple.ErrMalformed) {
		t.Errorf("decoding too few bytes gave %v", err)
	}
	if rest, err := loaded.Decode(append(stored, 7), 2); err != nil || !slices.Equal(rest, []byte{7}) {
		t.Fatalf("decoding left %v, %v", rest, err)
	}
	earlier.Merge([]uint32{1, 0}, loaded, []uint32{0, 1})
	got := tuple.NewVector(tuple.Int)
	earlier.Result(got, []uint32{2, 1, 0})
	if want := []int64{0, 24, 1356}; !slices.Equal(got.Ints, want) {
		t.Errorf("got %v, want %v", got.Ints, want)
	}
}

func TestFoldRefusesWhatItCannotStore(t *testing.T) {
	for name, aggregate := range map[string]func() (Aggregate, error){
		"an unsized int":      Fold[int]{}.Aggregate,
		"a string":            Fold[struct{ Name string }]{}.Aggregate,
		"a pointer":           Fold[[2]*int64]{}.Aggregate,
		"an unexported field": Fold[struct{ sum int64 }]{}.Aggregate,
	} {
		if _, err := aggregate(); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestFoldTakesWithdrawalsIfItCanUndoAnAddition(t *testing.T) {
	squares := Fold[int64]{
		Result:   tuple.Int,
		Add:      func(sum int64, args []*tuple.Vector, row int) int64 { return sum + args[0].Ints[row]*args[0].Ints[row] },
		Withdraw: func(sum int64, args []*tuple.Vector, row int) int64 { return sum - args[0].Ints[row]*args[0].Ints[row] },
		Merge:    func(a, b int64) int64 { return a + b },
		Finish:   func(sum int64, out *tuple.Vector) { out.AppendInt(sum) },
	}
	aggregate, _ := squares.Aggregate()
	a, got := aggregate.Updating(), tuple.NewVector(tuple.Int)
	a.Grow(1)
	a.Update([]uint32{0, 0, 0}, []*tuple.Vector{{Type: tuple.Int, Ints: []int64{3, 4, 3}}, {Type: tuple.Int, Ints: []int64{1, 1, -1}}})
	if a.Result(got, []uint32{0}); got.Ints[0] != 16 {
		t.Errorf("got %d, want 16", got.Ints[0])
	}
	if aggregate, _ = joinDigits.Aggregate(); aggregate.Updating != nil {
		t.Error("a fold with no Withdraw takes withdrawals")
	}
}
