package executor

import (
	"slices"
	"time"

	"tridentctl/executor/internal/store"
	"tridentctl/topology"
)

// expiryInterval is how often keys past their ttl are released. They are hidden at once.
const expiryInterval = time.Second

// expireKeys releases the expired keys of states until finished is closed.
func (e *Engine) expireKeys(finished <-chan struct{}) error {
	states := slices.DeleteFunc(slices.Clone(e.plan.States), func(s *topology.State) bool { return s.Writer == nil || s.TTL == 0 })
	for len(states) > 0 {
		if err := e.expire(states).Wait(); err != nil {
			return err
		}
		select {
		case <-time.After(expiryInterval):
		case <-finished:
			return nil
		}
	}
	return nil
}

func (e *Engine) expire(states []*topology.State) *store.Commit {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.broken != nil {
		return nil
	}
	var record store.Record
	for _, state := range states {
		h := e.contents.states[state]
		record = appendParts(record, contentsKind, h.name, h.rows.Expire(time.Now().UnixNano())...)
	}
	if len(record) == 0 {
		return nil
	}
	return e.logLocked(record, nil).commit
}
