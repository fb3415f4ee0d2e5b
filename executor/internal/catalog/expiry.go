package catalog

import (
	"slices"
	"time"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/store"
)

// expiryInterval is how often keys past their ttl are released. They are hidden at once.
const expiryInterval = time.Second

// ExpireKeys releases the expired keys of the group's states until finished is closed.
func (g *Group) ExpireKeys(finished <-chan struct{}) error {
	tables := slices.DeleteFunc(slices.Clone(g.written), func(t *Table) bool { return t.layout.TTL == 0 || t.layout.ExpiresInBatches })
	for len(tables) > 0 {
		if err := g.expire(tables); err != nil {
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

func (g *Group) expire(tables []*Table) error {
	var commit *store.Commit
	err := g.Transact(func(tx *Transaction) error {
		var record store.Record
		for _, t := range tables {
			rows := tx.rowsOf(t)
			if tx.broken != nil {
				return tx.broken
			}
			record = checkpoint.AppendParts(record, t.Name, rows.Expire(time.Now().UnixNano())...)
		}
		if len(record) == 0 {
			return nil
		}
		return tx.Commit(record, func() *store.Commit {
			commit = g.catalog.log.Append(record)
			return commit
		})
	})
	if err != nil {
		return err
	}
	return commit.Wait()
}
