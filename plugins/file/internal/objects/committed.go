package objects

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/file/internal/records"
	"tridentctl/plugins/internal/replay"
	"tridentctl/plugins/objectstore"
)

// OpenReplay takes each object in the version that was read, or in a later one that only adds to it.
func (s *spout) OpenReplay(ctx context.Context, env plugins.ReplayEnv) (plugins.OpaqueSource, error) {
	client, err := objectstore.Connect(ctx)
	if err != nil {
		return nil, err
	}
	once := *s
	once.follow, once.settle, env.Drain = true, 0, true // so that a glob may match nothing, and nothing polls
	src := newSource(ctx, &once, env.SpoutEnv, client)
	replayed := &replay.Source{InTurn: s.EmitsChanges(), OnClose: func() { _ = src.Close() }} // it cannot fail
	if err := src.addCommitted(ctx, env, replayed); err != nil {
		return nil, errors.Join(src.explain(err), replayed.Close())
	}
	return replayed, nil
}

func (s *source) addCommitted(ctx context.Context, env plugins.ReplayEnv, replayed *replay.Source) error {
	defer context.AfterFunc(ctx, s.cancel)()
	objects, err := s.latest(ctx)
	if err != nil {
		return err
	}
	for i, o := range objects {
		s.partitions[o.String()] = &partition{id: o.String(), object: &objects[i]}
		if env.Committed[o.String()] == nil {
			replayed.Add(replay.Partition{ID: o.String(), AtEnd: plugins.CaughtUp})
		}
	}
	ids := slices.Sorted(maps.Keys(env.Committed))
	if s.EmitsChanges() {
		sortByAge(ids, func(id string) string { return id })
	}
	for _, id := range ids {
		if id == startedID {
			continue
		}
		text, err := s.committedTextOf(id, env)
		if err != nil {
			return err
		}
		if text == nil {
			continue
		}
		partition := replay.Partition{ID: id, AtEnd: plugins.CaughtUp, Read: text.emit, Left: text.left}
		if text.end.Done {
			partition.AtEnd = plugins.Finished
		}
		replayed.Add(partition)
		s.ready = append(s.ready, text.part)
	}
	return nil
}

// committedText is the part of an object that committed batches have read.
type committedText struct {
	*source
	part *partition
	end  objectPosition
	gone func(what string)
}

// committedTextOf returns nil if the object gave no text, or no longer has it.
func (s *source) committedTextOf(id string, env plugins.ReplayEnv) (*committedText, error) {
	end, err := decodePosition(id, env.Committed[id])
	part := s.partitions[id]
	if end.Restarts > 0 {
		env.Gone(id + " was overwritten, and an earlier version had been read too")
	}
	switch {
	case err != nil:
		return nil, err
	case !end.text.Started() && (s.Latest || part == nil || part.object.Version != end.version):
		return nil, nil
	case part == nil:
		env.Gone(id + " has been deleted, or `path` no longer matches it")
		return nil, nil
	case part.object.Version != end.version:
		if extends, err := s.extends(part, end); err != nil {
			return nil, err
		} else if !extends {
			env.Gone(id + " has been overwritten since it was read")
			return nil, nil
		}
	}
	return &committedText{s, part, end, env.Gone}, nil
}

// isWhole reports whether the text is all of the object, however the present settings measure it.
func (t *committedText) isWhole() bool { return t.end.Done && t.end.version == t.part.object.Version }

func (t *committedText) left(from plugins.Position) plugins.Backlog {
	at, _ := decodePosition(t.part.id, from) // it is one of its own
	return plugins.Backlog{Bytes: max(t.end.text.Cursor.Offset-at.text.Cursor.Offset, 0)}
}

func (t *committedText) emit(ctx context.Context, from plugins.Position, limit plugins.Limit) (plugins.Emission, error) {
	defer context.AfterFunc(ctx, t.cancel)()
	part := t.part
	if !bytes.Equal(from, part.stored) {
		at, err := decodePosition(part.id, from)
		if err != nil {
			return plugins.Emission{}, err
		}
		t.endPass(part)
		part.stored, part.at = from, at
	}
	stop := t.end.text.Cursor.Offset
	if t.isWhole() {
		stop = math.MaxInt64
	}
	pieces, err := t.advance(part, limit, stop)
	if err != nil {
		return plugins.Emission{}, err
	}
	emission := plugins.Emission{Pieces: records.AsPieces(pieces), To: part.at.encode(part.id)}
	if part.at.Done {
		t.endPass(part)
		emission.To, emission.Progress = t.finish(part.at).encode(part.id), plugins.Finished
	}
	part.stored = emission.To
	return emission, nil
}

// finish returns the committed position under the present settings, which the next run then accepts.
func (t *committedText) finish(reached objectPosition) objectPosition {
	next := t.end
	switch {
	case !t.isWhole() && reached.Checksum != next.Checksum:
		t.gone(t.part.id + " does not give the text that was read from it")
	case next.settings != t.Stored:
		next.settings, next.Checksum, next.text = t.Stored, reached.Checksum, reached.text
	}
	return next
}
