package catalog

import (
	"bytes"
	"context"
	"fmt"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/executor/internal/supervise"
)

// SignatureError describes parts that were stored under another signature.
type SignatureError struct {
	Table  *Table
	Stored string
}

func (e *SignatureError) Error() string {
	return fmt.Sprintf("%s was stored with %s, but the topology now has %s", e.Table.Name, e.Stored, e.Table.Signature)
}

// Open takes the store in a folder for a run, and returns its log. The tables stay empty until Restore.
func (c *Catalog) Open(ctx context.Context, fs vfs.FS, dir string, replica store.Replica) (*checkpoint.Log, error) {
	metadata := checkpoint.NewMetadata()
	options := c.storeOptions(ctx, metadata, true)
	options.Replica = replica
	options.Migrating = func(bytes int64) {
		c.logger.Warn(fmt.Sprintf("upgrading the state folder %s to store format 2, which earlier releases cannot read; "+
			"this needs up to %d MiB of free disk, and is safe to interrupt", dir, bytes>>20))
	}
	s, err := store.Open(fs, dir, options)
	if err != nil {
		return nil, err
	}
	c.log = checkpoint.NewLog(s, metadata)
	c.logged.Store(true)
	c.compare(metadata, s.Has)
	return c.log, nil
}

// Read gives the catalog the last commit in a folder, for queries alone. The tables stay
// empty until Restore.
func (c *Catalog) Read(ctx context.Context, fs vfs.FS, dir string) (err error) {
	metadata := checkpoint.NewMetadata()
	c.readOnly, err = store.Read(fs, dir, c.storeOptions(ctx, metadata, false))
	if err == nil {
		c.compare(metadata, c.readOnly.Has)
	}
	return err
}

// storeOptions returns those that fill metadata. Only a run needs the payloads of pending deliveries.
func (c *Catalog) storeOptions(ctx context.Context, metadata *checkpoint.Metadata, withPayloads bool) store.Options {
	replay := func(record store.Record) error {
		for _, section := range record {
			if section.Kind == checkpoint.PayloadKind {
				if !withPayloads {
					continue
				}
				section.Data = bytes.Clone(section.Data)
			}
			if err := metadata.Apply(section); err != nil {
				return err
			}
		}
		return ctx.Err()
	}
	merger := func(name string) store.Merger {
		for _, t := range c.tables {
			if t.Name == name && t.Signature == metadata.Signature(name).Text {
				return t.stored.Merger()
			}
		}
		return nil
	}
	return store.Options{
		Replay: replay, Merger: merger, Compact: func() { c.log.Compact(nil) },
		CacheBytes: c.budget.Total() / indexCacheShare, FoldBytes: c.foldBytes(),
	}
}

// compare notes which tables the store has, and which of those under another signature.
func (c *Catalog) compare(metadata *checkpoint.Metadata, isStored func(name string) bool) {
	for _, t := range c.tables {
		signature := metadata.Signature(t.Name).Text
		switch {
		case !isStored(t.Name):
		case signature == t.Signature:
			t.Recovered = true
		default:
			t.Mismatch = &SignatureError{t, signature}
		}
	}
}

// Mismatch returns that of the first table that has one, or nil.
func (c *Catalog) Mismatch() *SignatureError {
	for _, t := range c.tables {
		if t.Mismatch != nil {
			return t.Mismatch
		}
	}
	return nil
}

// Restore makes the tables stand for what is stored. A run first migrates a store of an
// older format, so it calls this only once it has accepted the topology.
func (c *Catalog) Restore() error {
	if s := c.store(); s != nil && s.IsOldFormat() {
		c.log.Compact(nil)
		if err := s.AwaitCompaction(); err != nil {
			return err
		}
	}
	for _, t := range c.tables {
		if err := c.restoreOnce(t); err != nil {
			return err
		}
	}
	return nil
}

// Operator returns an operator's stored state. It is for use before the run starts.
func (c *Catalog) Operator(t *Table) (state.Table, error) {
	err := c.restoreOnce(t)
	return t.operator, err
}

func (c *Catalog) restoreOnce(t *Table) error {
	switch {
	case t.disk != nil || t.Mismatch != nil:
		return nil
	case c.readOnly != nil:
		t.disk, t.rows = c.readOnly.Disk(t.Name), state.NewKeyedReader(t.layout, c.readOnly.Table(t.Name))
		t.stored = t.rows
	case c.store() != nil:
		return t.restore(c.store().Disk(t.Name, t.stored.Merger()))
	}
	return nil
}

// restore replaces what the table has in memory with what a disk has. A nil disk leaves it empty.
func (t *Table) restore(disk store.Disk) error {
	t.disk = disk
	t.empty()
	if disk == nil {
		return nil
	}
	return t.explain(supervise.Guard(func() error { return t.stored.Restore(disk) }))
}

func (t *Table) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot load %s: %w", t.Name, err)
}
