package catalog

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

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

// errOtherNames ends a recovery that gave some table's merger to the wrong stored name.
var errOtherNames = errors.New("the log's later records change the stored names")

// recovery is one pass over a store. The store asks for mergers before it has replayed the records that
// may rename their tables, so the first pass guesses the names, and another follows if it was wrong.
type recovery struct {
	*Catalog
	metadata *checkpoint.Metadata
	hasNames bool
}

// Open takes the store in a folder for a run, and returns its log. The tables stay empty until Restore.
func (c *Catalog) Open(ctx context.Context, fs vfs.FS, dir string, replica store.Replica) (*checkpoint.Log, error) {
	var s *store.Store
	metadata, err := c.recover(ctx, true, func(options store.Options) (err error) {
		options.Replica = replica
		options.Migrating = func(bytes int64) {
			c.logger.Warn(fmt.Sprintf("upgrading the state folder %s to store format 2, which earlier releases cannot read; "+
				"this needs up to %d MiB of free disk, and is safe to interrupt", dir, bytes>>20))
		}
		s, err = store.Open(fs, dir, options)
		return err
	})
	if err != nil {
		return nil, err
	}
	c.log = checkpoint.NewLog(s, metadata)
	c.logged.Store(true)
	c.compare(metadata)
	return c.log, nil
}

// Read gives the catalog the last commit in a folder, for queries alone, and returns a log that has
// its metadata and stores nothing. The tables stay empty until Restore.
func (c *Catalog) Read(ctx context.Context, fs vfs.FS, dir string) (*checkpoint.Log, error) {
	metadata, err := c.recover(ctx, false, func(options store.Options) (err error) {
		c.readOnly, err = store.Read(fs, dir, options)
		return err
	})
	if err != nil {
		return nil, err
	}
	c.compare(metadata)
	return checkpoint.NewLog(nil, metadata), nil
}

// recover calls open until the tables have their stored names. Only a run needs the payloads of pending deliveries.
func (c *Catalog) recover(ctx context.Context, withPayloads bool, open func(store.Options) error) (*checkpoint.Metadata, error) {
	for r := (&recovery{Catalog: c}); ; {
		r.metadata = checkpoint.NewMetadata()
		options := c.storeOptions()
		options.Replay = func(record store.Record) error { return cmp.Or(r.replay(record, withPayloads), ctx.Err()) }
		options.Merger, options.Replayed = r.merger, r.replayed
		if err := open(options); !errors.Is(err, errOtherNames) {
			return r.metadata, err
		}
	}
}

func (c *Catalog) storeOptions() store.Options {
	return store.Options{
		Compact: func() { c.log.Compact(nil) }, CacheBytes: c.budget.Total() / indexCacheShare, FoldBytes: c.foldBytes(),
		FoldWorkers: c.workers, SharedFoldBytes: min(c.budget.Total()/foldShare, int64(c.workers)*c.foldBytes()),
	}
}

func (r *recovery) replay(record store.Record, withPayloads bool) error {
	for _, section := range record {
		if section.Kind == checkpoint.PayloadKind {
			if !withPayloads {
				continue
			}
			section.Data = bytes.Clone(section.Data)
		}
		if err := r.metadata.Apply(section); err != nil {
			return err
		}
	}
	return nil
}

// merger returns that of a table in the form in which it is stored.
func (r *recovery) merger(key string) store.Merger {
	if !r.hasNames {
		r.useNames(r.metadata.GuessNames(r.plan.Declarations))
	}
	at := slices.IndexFunc(r.tables, func(t *Table) bool { return t.Key == key })
	if at < 0 {
		return nil
	}
	t, signature := r.tables[at], r.metadata.Signature(key).Text
	if t.Signature == signature {
		return t.stored.Merger()
	}
	if earlier, _ := r.earlierLayout(t, signature); earlier != nil {
		return state.NewKeyed(earlier).Merger()
	}
	return nil
}

func (r *recovery) replayed(has func(key string) bool) error {
	r.renames = r.metadata.Rename(r.plan.Declarations, has)
	names := r.metadata.Names()
	guessedWrong := r.hasNames && slices.ContainsFunc(r.tables, func(t *Table) bool { return t.Key != names.StoredTable(t.Name) })
	r.useNames(names)
	if guessedWrong {
		return errOtherNames
	}
	return nil
}

func (r *recovery) useNames(names checkpoint.Names) {
	r.names, r.hasNames = names, true
	for _, t := range r.tables {
		t.Key = names.StoredTable(t.Name)
	}
}

// compare notes which tables the store has, and which of those in another form.
func (c *Catalog) compare(metadata *checkpoint.Metadata) {
	for _, t := range c.tables {
		if !c.has(t.Key) {
			continue
		}
		if conversion, isPossible := c.planConversion(t, metadata); isPossible {
			t.Recovered, t.Conversion = true, conversion
		} else {
			t.Mismatch = &SignatureError{t, metadata.Signature(t.Key).Text}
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

// Restore makes the tables stand for what is stored. A run first converts tables and migrates
// a store of an older format, so it calls this only once it has accepted the topology.
func (c *Catalog) Restore() error {
	if c.store() != nil {
		if err := c.convert(); err != nil {
			return err
		}
	}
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
	case c.readOnly != nil && t.descriptor != nil:
		return t.restore(c.readOnly.Disk(t.Key))
	case c.readOnly != nil:
		if t.Conversion != nil {
			t.layout = t.layout.Reading(t.Conversion.earlier, t.Conversion.sources)
		}
		t.disk, t.rows = c.readOnly.Disk(t.Key), state.NewKeyedReader(t.layout, c.readOnly.Table(t.Key))
		t.stored = t.rows
	case c.store() != nil:
		return t.restore(c.store().Disk(t.Key, t.stored.Merger()))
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
