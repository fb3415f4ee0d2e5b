package checkpoint

import (
	"fmt"
	"testing"

	"tridentctl/executor/internal/store"
)

func FuzzMetadata(f *testing.F) {
	updates := []OffsetUpdate{{Partition: "a", From: []byte("1"), To: []byte("2"), Task: 1}, {Partition: "b", Forget: true}}
	for _, s := range []store.Section{
		PositionsSection("in", 3, updates), BatchMetaSection("in", BatchMeta{4, updates}), ReceiptSection("out", 2, []byte("r"), true),
		RejectionSection("out", Rejection{1, 2}), SignatureSection("s", Signature{"text", true}),
	} {
		f.Add(s.Kind, s.Data)
	}
	f.Fuzz(func(t *testing.T, kind byte, data []byte) {
		first, second := NewMetadata(), NewMetadata()
		if first.Apply(store.Section{Kind: kind, Name: "x", Data: data}) != nil {
			return
		}
		for _, s := range first.snapshot() {
			if err := second.Apply(s); err != nil {
				t.Fatal(err)
			}
		}
		if a, b := fmt.Sprint(first.snapshot()), fmt.Sprint(second.snapshot()); a != b {
			t.Fatalf("the snapshot %s comes back as %s", a, b)
		}
	})
}
