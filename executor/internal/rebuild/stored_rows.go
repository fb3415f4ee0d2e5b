package rebuild

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/upsert"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// scan lends visit rows, in the same chunks each time.
type scan func(visit func(*tuple.Chunk) error) error

// storedRowsOf returns a spout's node that adds the current rows of a change spout or of a state.
func (r *Rebuild) storedRowsOf(n *topology.Node) (read *topology.Node) {
	if changes, is := n.Step.(*topology.Changes); is {
		read = r.rowsOfState(changes.State)
	} else {
		if r.Edit.HasOtherSettings(r.tableOf(n)) {
			r.Gone(n.Step.(*topology.Read).Spout, "its stored rows were read under other options, and their events are not kept; --partial takes them as they are")
		}
		read = r.spoutOf(n, n.Schema, func(visit func(*tuple.Chunk) error) error {
			table, err := r.Catalog.Operator(r.tableOf(n))
			if err != nil {
				return err
			}
			return table.(*upsert.Table).Scan(visit)
		})
	}
	read.Updating, read.Tasks = true, n.Tasks
	return read
}

func (r *Rebuild) rowsOfState(s *topology.State) *topology.Node {
	rows := r.Catalog.StoredRows(r.tableOf(s.Writer), r.snapshot).At(time.Now().UnixNano())
	return r.spoutOf(s.Writer, slices.Concat(s.Key, s.Values), scanOf(rows))
}

func scanOf(rows *state.Keyed) scan {
	return func(visit func(*tuple.Chunk) error) error {
		chunk := tuple.NewChunk(rows.Layout().Schema())
		for shard := range state.Shards {
			if err := rows.ScanShard(shard, chunk, visit); err != nil {
				return err
			}
		}
		return nil
	}
}

// spoutOf returns the node of a spout that gives the rows which another node has stored. Its
// name is its own, since positions go by name and several may read one table.
func (r *Rebuild) spoutOf(keeper *topology.Node, fields tuple.Schema, rows scan) *topology.Node {
	s := &topology.Spout{Kind: topology.BatchSpout, Plugin: &storedRows{fields: fields, rows: rows}, Parallelism: 1}
	s.Node = &topology.Node{Step: &topology.Read{Spout: s}, Schema: fields, Needed: allOf(fields), Tasks: 1, Stream: keeper.Stream, Where: keeper.Where}
	r.storedSpouts++
	s.Name = fmt.Sprint(keeper.Stored.ID, ", reader ", r.storedSpouts)
	return s.Node
}

// storedRows is a spout and its source. A position is the number of chunks given.
type storedRows struct {
	fields tuple.Schema
	rows   scan

	next  func() (*tuple.Chunk, error, bool) // nil before the first chunk
	stop  func()
	given uint64
	ended bool
}

func (s *storedRows) Schema() tuple.Schema { return s.fields }

func (s *storedRows) OpenReplay(context.Context, plugins.ReplayEnv) (plugins.OpaqueSource, error) {
	return s, nil
}

func (s *storedRows) Partitions(_ context.Context, positions map[string]plugins.Position) (plugins.Listing, error) {
	var only plugins.Partition
	if given, _ := binary.Uvarint(positions[only.ID]); s.ended && given == s.given {
		only.Progress = plugins.Finished
	}
	return plugins.Listing{Partitions: []plugins.Partition{only}}, nil
}

func (s *storedRows) Emit(_ context.Context, _ string, from plugins.Position, limit plugins.Limit) (e plugins.Emission, err error) {
	given, _ := binary.Uvarint(from)
	if s.next == nil || given != s.given { // a batch has failed
		_ = s.Close()
		s.next, s.stop = iter.Pull2(s.chunks)
		s.given, s.ended = 0, false
	}
	for limit.Bytes > 0 {
		chunk, err, found := s.next()
		if err != nil {
			return e, err
		} else if !found {
			s.ended, e.Progress = true, plugins.Finished
			break
		}
		s.given++
		if s.given > given {
			copied := tuple.NewChunk(s.fields)
			copied.AppendRows(chunk, tuple.Sequence(chunk.Len))
			e.Pieces = append(e.Pieces, plugins.Tuples(copied))
			limit.Bytes -= e.Pieces[len(e.Pieces)-1].Size()
		}
	}
	e.To = binary.AppendUvarint(nil, s.given)
	return e, nil
}

var errNoMoreWanted = errors.New("no more rows are wanted")

func (s *storedRows) chunks(yield func(*tuple.Chunk, error) bool) {
	err := s.rows(func(chunk *tuple.Chunk) error {
		if chunk.Len > 0 && !yield(chunk, nil) {
			return errNoMoreWanted
		}
		return nil
	})
	if err != nil && !errors.Is(err, errNoMoreWanted) {
		yield(nil, err)
	}
}

func (s *storedRows) Close() error {
	if s.stop != nil {
		s.stop()
	}
	return nil
}
