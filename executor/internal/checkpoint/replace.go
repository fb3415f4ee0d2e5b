package checkpoint

import (
	"maps"

	"tridentctl/executor/internal/store"
	"tridentctl/topology"
)

// Replace gives tables other contents and applies a record that has no parts, all in one compaction.
// Nothing may be appended until it returns. After an error the log must not be used.
func (l *Log) Replace(tables map[string]store.Replacement, record store.Record) error {
	return l.compactWith(func() map[string]store.Replacement {
		l.apply(record)
		stored := map[string]store.Replacement{}
		for name, replacement := range tables {
			stored[l.metadata.names.StoredTable(name)] = replacement
		}
		return stored
	})
}

// Drop is Replace that forgets some signatures and their tables, and the positions and deliveries of
// some spouts and sinks.
func (l *Log) Drop(signatures []string, owners []topology.ID) error {
	return l.compactWith(func() map[string]store.Replacement {
		m, dropped := l.metadata, map[string]store.Replacement{}
		for _, name := range signatures {
			dropped[m.names.StoredTable(name)] = store.Replacement{}
		}
		maps.DeleteFunc(m.signatures, func(name string, _ Signature) bool {
			_, isDropped := dropped[name]
			return isDropped
		})
		for _, id := range owners {
			switch id.Kind {
			case "spout":
				delete(m.spouts, m.names.Stored(id))
			case "sink":
				delete(m.sinks, m.names.Stored(id))
			}
		}
		return dropped
	})
}

// compactWith stores changes to the metadata in a snapshot alone, so they take effect with the new files.
func (l *Log) compactWith(change func() map[string]store.Replacement) error {
	s := l.Store()
	if err := s.AwaitMerges(); err != nil {
		return err
	}
	l.mu.Lock()
	replacements := change()
	s.Compact(store.Checkpoint{Records: []store.Record{l.metadata.snapshot()}, Replacements: replacements})
	l.mu.Unlock()
	if err := s.AwaitCompaction(); err != nil {
		return err
	}
	return s.Append(nil).Wait() // for a replica to have it
}
