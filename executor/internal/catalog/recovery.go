package catalog

import (
	"bytes"
	"context"
	"fmt"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/store"
)

// Recovery fills tables and checkpoint metadata from the records of a log.
type Recovery struct {
	Metadata *checkpoint.Metadata

	byName map[string]*Table
	loader *shardLoader
	// dormant is set if a run will go on from here. Only a run needs the parts of tables
	// that it does not have, and the payloads of pending deliveries.
	dormant map[string][][]byte
}

// SignatureError describes parts that were stored under another signature.
type SignatureError struct {
	Table  *Table
	Stored string
}

func (e *SignatureError) Error() string {
	return fmt.Sprintf("%s was stored with %s, but the topology now has %s", e.Table.Name, e.Stored, e.Table.Signature)
}

// Recover empties the tables, and returns what loads them for a run.
func (c *Catalog) Recover() *Recovery {
	clear(c.dormant)
	return newRecovery(c.tables, c.workers, c.dormant)
}

// RecoverForReading empties the tables, and returns what loads them for queries alone.
func (c *Catalog) RecoverForReading() *Recovery { return newRecovery(c.tables, c.workers, nil) }

func newRecovery(tables []*Table, workers int, dormant map[string][][]byte) *Recovery {
	r := &Recovery{Metadata: checkpoint.NewMetadata(), byName: map[string]*Table{}, loader: newShardLoader(workers), dormant: dormant}
	for _, t := range tables {
		t.reset()
		r.byName[t.Name] = t
	}
	return r
}

// Replay takes in the log's next record.
func (r *Recovery) Replay(ctx context.Context, record store.Record) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	for _, section := range record {
		if err := r.replaySection(section); err != nil {
			return err
		}
	}
	return r.loader.flush()
}

func (r *Recovery) replaySection(section store.Section) error {
	switch section.Kind {
	case checkpoint.PartKind:
		return r.load(section.Name, section.Data)
	case checkpoint.EmptyKind:
		delete(r.dormant, section.Name)
		if t := r.byName[section.Name]; t != nil {
			t.reset()
		}
	case checkpoint.PayloadKind:
		if r.dormant == nil {
			return nil
		}
		section.Data = bytes.Clone(section.Data)
	}
	return r.Metadata.Apply(section)
}

func (r *Recovery) load(name string, part []byte) error {
	t := r.byName[name]
	if t == nil {
		if r.dormant != nil {
			r.dormant[name] = append(r.dormant[name], bytes.Clone(part))
		}
		return nil
	}
	if stored := r.Metadata.Signature(name).Text; stored != t.Signature {
		t.Mismatch = &SignatureError{t, stored}
		return nil
	}
	t.Recovered = true
	if t.operator != nil {
		return t.explain(t.operator.Load(part))
	}
	return r.loader.add(t, t.rows, part)
}

func (t *Table) reset() {
	t.empty()
	t.Recovered, t.Mismatch = false, nil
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

func (t *Table) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot load %s: %w", t.Name, err)
}
