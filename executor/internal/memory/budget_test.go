package memory

import "testing"

func TestAccountsAddUp(t *testing.T) {
	b := NewBudget(1050)
	first, second := b.NewAccount(), b.NewAccount()
	first.Set(500)
	second.Add(300)
	first.Set(450)
	second.Add(-20)
	if b.Used() != 730 || b.Free() != -30 || second.Bytes() != 280 {
		t.Errorf("used %d, free %d, second account %d", b.Used(), b.Free(), second.Bytes())
	}
}

func TestNilBudgetIsUnbounded(t *testing.T) {
	var b *Budget
	b.NewAccount().Set(1 << 40)
	if b.Free() < 1<<50 || b.BufferBytes() < 1<<30 {
		t.Errorf("free %d, buffers %d", b.Free(), b.BufferBytes())
	}
}
