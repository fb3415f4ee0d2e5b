package batch

import (
	"context"
	"errors"
	"testing"

	"tridentctl/executor/internal/supervise"
)

func TestAFailureIsNotHiddenByTheBatchesThatItCancels(t *testing.T) {
	g, full := new(Group), errors.New("disk full")
	first, second := &batch{txid: 1, cancel: func() {}}, &batch{txid: 2, cancel: func() {}}
	g.Supervisor, g.coordinator, g.inFlight = &supervise.Supervisor{Grace: t.Context()}, new(coordinator), []*batch{first, second}
	g.complete(first, full)
	g.complete(second, context.Canceled)
	if !errors.Is(g.failure, full) {
		t.Errorf("the failure is %v", g.failure)
	}
}
