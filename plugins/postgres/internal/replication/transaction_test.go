package replication

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"tridentctl/plugins"
)

func describe(c *Change) string {
	text := fmt.Sprintf("%v %q %v %q %v", c.Kind, c.Key, c.OldKey == nil, c.OldKey, c.Unchanged)
	for _, value := range c.Values {
		text += fmt.Sprintf(" %v %d %.1q", value == nil, len(value), value)
	}
	return text
}

func TestALargeTransactionComesBackFromItsFile(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	random := rand.New(rand.NewPCG(1, 2))
	large, want := newTransaction(2), [2][]string{}
	for n := 0; large.bytes < 2*memoryBytes; n++ {
		c := &Change{Kind: plugins.ChangeKind(random.IntN(3)), Key: fmt.Append(nil, n), Values: [][]byte{nil, {}, nil, bytes.Repeat([]byte{byte(n)}, random.IntN(20_000))}}
		if random.IntN(2) == 0 {
			c.OldKey, c.Unchanged = []byte{}, []int{2}
		}
		table := random.IntN(2)
		want[table] = append(want[table], describe(c))
		if err := large.add(table, c); err != nil {
			t.Fatal(err)
		}
	}
	held := 0
	for table, blocks := range large.blocks {
		var got []string
		for _, block := range appendBlocks(nil, blocks) {
			held += len(block.data)
			if err := block.Each(func(c *Change) error { got = append(got, describe(c)); return nil }); err != nil {
				t.Fatal(err)
			}
		}
		if fmt.Sprint(got) != fmt.Sprint(want[table]) {
			t.Errorf("table %d has other changes", table)
		}
	}
	large.release()
	left, _ := os.ReadDir(os.TempDir())
	if _, err := large.spool.file.Stat(); err == nil || len(left) > 0 || held > memoryBytes+4*blockBytes {
		t.Errorf("%d bytes were in memory, %d files are left, and the spool gives %v", held, len(left), err)
	}
}

func TestABatchEndsBetweenTransactions(t *testing.T) {
	s := &Stream{aligned: make(chan struct{})}
	for commit := LSN(10); commit <= 50; commit += 10 {
		two := newTransaction(1)
		two.commit = commit
		for range 2 {
			if err := two.add(0, &Change{Key: []byte("k")}); err != nil {
				t.Fatal(err)
			}
		}
		s.advance(commit+1, two)
	}
	for _, c := range []struct {
		limit       plugins.Limit
		before, end LSN
		changes     int
	}{
		{plugins.Limit{Bytes: 1}, math.MaxUint64, 20, 2},
		{plugins.Limit{Bytes: 1000, Rows: 3}, math.MaxUint64, 40, 4},
		{plugins.Limit{Bytes: 1000}, 40, 40, 0},
		{plugins.Limit{Bytes: 1000}, math.MaxUint64, 51, 4},
	} {
		batch, err := s.Take(c.limit, c.before)
		changes := 0
		for _, block := range batch.Blocks[0] {
			_ = block.Each(func(*Change) error { changes++; return nil })
		}
		if err != nil || batch.End != c.end || changes != c.changes || batch.More != (c.end < 51) {
			t.Errorf("%+v: got %d changes to %d, %v", c, changes, batch.End, err)
		}
	}
}
