package objects

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/file/internal/records"
	"tridentctl/plugins/objectstore"
)

// maxPasses is how many objects are kept open between batches, and prefetchedObjects how many
// small ones are fetched ahead of their turn.
const (
	maxPasses         = 4
	prefetchedObjects = 16
)

func (s *source) Emit(ctx context.Context, id string, from plugins.Position, limit plugins.Limit) (plugins.Emission, error) {
	if id == startedID {
		return plugins.Emission{To: plugins.Position{positionTag}, Progress: plugins.Finished}, nil
	}
	if s.isBehind {
		return plugins.Emission{To: from, Progress: plugins.Ready}, nil
	}
	defer context.AfterFunc(ctx, s.cancel)() // a stop does not wait for a slow request
	part := s.partitions[id]
	var pieces []*records.Piece
	switch at := &part.at; {
	case part.object == nil:
		if at.MissingSince = time.Now().Unix(); !at.Done {
			s.log.Warn(fmt.Sprintf("spout %q: %s was deleted before it had been read to its end", s.env.Name, id))
		}
	case s.passesOver, at.Done && at.version == part.object.Version:
		at.Done, at.MissingSince, at.version, at.settings = true, 0, part.object.Version, s.Stored
	default:
		var err error
		if pieces, err = s.advance(part, limit, math.MaxInt64); err != nil {
			return plugins.Emission{}, s.explain(err)
		}
	}
	part.stored = part.at.encode(id)
	emission := plugins.Emission{Pieces: records.AsPieces(pieces), To: part.stored}
	if part.at.Done || part.object == nil {
		s.endPass(part)
		emission.Progress = plugins.Finished
	}
	s.isBehind = s.EmitsChanges() && emission.Progress == plugins.Ready
	return emission, nil
}

// explain makes the engine come back for a fresh listing if an object is no longer as it was listed.
func (s *source) explain(err error) error {
	if isOutdated(err) {
		s.invalidate()
		return plugins.Temporary(err)
	}
	return err
}

// isOutdated reports whether a read failed because its version of the object is gone.
func isOutdated(err error) bool {
	return errors.Is(err, objectstore.ErrChanged) || errors.Is(err, fs.ErrNotExist)
}

// advance reads on in an object, and no further in its text than stop.
func (s *source) advance(part *partition, limit plugins.Limit, stop int64) (pieces []*records.Piece, err error) {
	s.prefetchAfter(part)
	if part.pass != nil && part.pass.at.version != part.object.Version {
		s.endPass(part)
	}
	if part.pass == nil {
		if part.pass, err = s.startPass(part, part.at, stop); err != nil {
			return nil, err
		}
	}
	if s.open = append(slices.DeleteFunc(s.open, func(p *partition) bool { return p == part }), part); len(s.open) > maxPasses {
		s.endPass(s.open[0])
	}
	if pieces, err = part.pass.take(limit); err != nil {
		s.endPass(part)
		return nil, err
	}
	if part.pass.at.Restarts != part.at.Restarts {
		s.log.Warn(fmt.Sprintf("spout %q: %s has been overwritten with other content, which is read from its start; "+
			"the rows of the earlier version stay counted", s.env.Name, part.id))
	}
	part.at = part.pass.at
	return pieces, nil
}

func (s *source) endPass(part *partition) {
	if part.pass != nil {
		part.pass.Close()
		part.pass, s.open = nil, slices.DeleteFunc(s.open, func(p *partition) bool { return p == part })
	}
}

// prefetchAfter starts on the small objects whose turn is next, since waiting for each
// in turn would cost a round trip for a few rows.
func (s *source) prefetchAfter(part *partition) {
	if len(s.ready) == 0 || s.ready[0] != part { // they are being read in another order
		return
	}
	s.ready = s.ready[1:]
	for _, next := range s.ready[:min(len(s.ready), prefetchedObjects)] {
		if o := *next.object; next.fetched == nil && len(next.stored) == 0 && o.Size <= s.bufferBytes()/prefetchedObjects {
			next.fetched, next.fetchedVersion = s.client.NewReader(s.ctx, o, s.bufferBytes()), o.Version
			next.fetched.Prefetch()
		}
	}
}

func (s *source) Replay(ctx context.Context, id string, fromStored, toStored plugins.Position) ([]plugins.Piece, error) {
	if id == startedID {
		return nil, nil
	}
	defer context.AfterFunc(ctx, s.cancel)()
	from, fromErr := decodePosition(id, fromStored)
	to, toErr := decodePosition(id, toStored)
	if err := errors.Join(fromErr, toErr); err != nil {
		return nil, err
	}
	if !to.text.Started() || to.Restarts == from.Restarts && to.text.Cursor.Offset == from.text.Cursor.Offset {
		return nil, nil
	}
	part := s.partitions[id]
	if part == nil || part.object == nil || part.object.Version != to.version || to.settings != s.Stored {
		return nil, plugins.ErrInputChanged
	}
	p, err := s.startPass(part, from, to.text.Cursor.Offset)
	if err != nil {
		return nil, s.explain(err)
	}
	defer p.Close()
	pieces, err := p.take(plugins.Limit{Bytes: math.MaxInt})
	if err == nil && (p.at.Checksum != to.Checksum || p.at.text.Cursor.Offset != to.text.Cursor.Offset) {
		records.Release(pieces)
		return nil, plugins.ErrInputChanged
	}
	return records.AsPieces(pieces), s.explain(err)
}

func isEnd(err error) bool { return errors.Is(err, io.EOF) }
