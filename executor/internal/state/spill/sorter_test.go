package spill

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// The limits keep the records in memory, in a few runs, and in too many to merge at once.
func TestSorterIsStableAndCanBeReadInSteps(t *testing.T) {
	for _, limit := range []int{1 << 20, 20_000, 400} {
		random, sorter := rand.New(rand.NewPCG(1, 0)), Sorter{limit: limit}
		var records []Record
		for i := range 4000 {
			r := Record{Prefix: random.Uint64N(50) << 57, Key: []byte("ab")[:random.IntN(3)], Value: fmt.Append(nil, i)}
			records = append(records, r)
			if err := sorter.Add(r); err != nil {
				t.Fatal(err)
			}
		}
		slices.SortStableFunc(records, func(a, b Record) int { return a.compare(&b) })
		for done := false; !done; {
			room := random.IntN(300)
			var err error
			done, err = sorter.Read(func(r Record) error {
				if room == 0 {
					return ErrStop
				}
				if r.compare(&records[0]) != 0 || !slices.Equal(r.Value, records[0].Value) {
					return fmt.Errorf("got %v, want %v", r, records[0])
				}
				room, records = room-1, records[1:]
				return nil
			})
			if err != nil {
				t.Fatalf("limit %d: %v", limit, err)
			}
		}
		if err := sorter.Close(); err != nil || len(records) > 0 {
			t.Errorf("limit %d: %d records are missing; %v", limit, len(records), err)
		}
	}
}
