package objects

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/file/internal/settings"
	"tridentctl/plugins/objectstore"
)

const (
	// startedID is the partition whose position records that `start: latest` has had its effect.
	startedID = "started"
	// keepMissing is how long a position outlives its object, so that one that is put back is not counted twice.
	keepMissing = 7 * 24 * time.Hour
)

type source struct {
	*lister
	env     plugins.SpoutEnv
	log     *slog.Logger
	ctx     context.Context // ends at Close; pieces may read on after the call that gave them
	cancel  context.CancelFunc
	polling sync.WaitGroup

	partitions map[string]*partition
	ready      []*partition // in the last listing's order
	// passesOver is set while the objects that were there at the first start have yet to be passed over.
	passesOver bool
	// isBehind is set once an object of changes has more than this batch takes. Later ones then wait for it.
	isBehind bool
	open     []*partition // those with a pass, the least recently read first
	checked  map[string]error
}

// partition is an object's key, and what is known of it.
type partition struct {
	id     string
	object *objectstore.Object // as last listed, or nil if it is gone
	stored plugins.Position
	at     objectPosition
	pass   *pass // if set, it is at that position

	fetched        *objectstore.Reader // being fetched ahead of its turn
	fetchedVersion string
}

func newSource(ctx context.Context, s *spout, env plugins.SpoutEnv, client *objectstore.Client) *source {
	src := &source{
		lister: &lister{spout: s, client: client}, env: env, log: cmp.Or(env.Log, slog.New(slog.DiscardHandler)),
		partitions: map[string]*partition{}, checked: map[string]error{},
	}
	src.ctx, src.cancel = context.WithCancel(context.WithoutCancel(ctx))
	if s.follow && !env.Drain {
		src.polling.Go(func() { src.poll(src.ctx, env.Wake) })
	}
	return src
}

func (s *source) Close() error {
	s.cancel()
	s.polling.Wait()
	for len(s.open) > 0 {
		s.endPass(s.open[0])
	}
	return nil
}

func (s *source) Partitions(ctx context.Context, positions map[string]plugins.Position) (plugins.Listing, error) {
	objects, err := s.latest(ctx)
	if err != nil {
		return plugins.Listing{}, err
	}
	listing := plugins.Listing{Endless: s.follow}
	if s.passesOver = s.Latest && len(positions) == 0; s.passesOver {
		listing.Partitions = append(listing.Partitions, plugins.Partition{ID: startedID})
	}
	for _, part := range s.partitions {
		part.object = nil
	}
	s.ready, s.isBehind = s.ready[:0], false
	for i := range objects {
		part, err := s.partitionAt(objects[i].String(), positions)
		if err != nil {
			return listing, err
		}
		part.object = &objects[i]
		// An object that has been read gives no more, so it never holds a watermark back.
		progress := plugins.Finished
		if !s.isRead(part) {
			progress, s.ready = plugins.Ready, append(s.ready, part)
		}
		listing.Partitions = append(listing.Partitions, plugins.Partition{ID: part.id, Progress: progress})
	}
	return listing, s.listMissing(&listing, positions)
}

func (s *source) isRead(part *partition) bool {
	return part.at.Done && part.at.version == part.object.Version && part.at.settings == s.Stored && part.at.MissingSince == 0
}

// listMissing adds the objects that have just gone, whose positions must say so, and forgets those that are long gone.
func (s *source) listMissing(listing *plugins.Listing, positions map[string]plugins.Position) error {
	var gone []plugins.Partition
	for id := range positions {
		if part := s.partitions[id]; !objectstore.IsURL(id) || part != nil && part.object != nil {
			continue
		}
		part, err := s.partitionAt(id, positions)
		if err != nil {
			return err
		}
		u, _ := objectstore.Parse(id)
		switch since := part.at.MissingSince; {
		case !slices.ContainsFunc(s.patterns, func(pattern objectstore.URL) bool { return isMatch(pattern, u) }):
			// It may still be there, and be asked for again.
		case since == 0:
			gone = append(gone, plugins.Partition{ID: id})
		case time.Since(time.Unix(since, 0)) > keepMissing:
			listing.Forget = append(listing.Forget, id)
			delete(s.partitions, id)
		}
	}
	slices.SortFunc(gone, func(a, b plugins.Partition) int { return cmp.Compare(a.ID, b.ID) })
	listing.Partitions = append(listing.Partitions, gone...)
	return nil
}

func (s *source) partitionAt(id string, positions map[string]plugins.Position) (*partition, error) {
	part := s.partitions[id]
	if part == nil {
		part = &partition{id: id}
		s.partitions[id] = part
	}
	if stored := positions[id]; !bytes.Equal(stored, part.stored) {
		at, err := decodePosition(id, stored)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", id, err)
		}
		s.endPass(part)
		part.stored, part.at = stored, at
	}
	if was := part.at.settings; was != "" && was != s.Stored && !s.acceptsChanges {
		if _, known := s.checked[was]; !known {
			s.checked[was] = s.checkChange(was)
		}
		if err := s.checked[was]; err != nil {
			return nil, fmt.Errorf("%s %w", id, err)
		}
	}
	return part, nil
}

// CheckEdit implements plugins.CheckingSpout.
func (s *spout) CheckEdit(_ context.Context, _ plugins.SpoutEnv, positions map[string]plugins.Position) error {
	checked := map[string]bool{"": true, s.Stored: true}
	for _, id := range slices.Sorted(maps.Keys(positions)) {
		at, err := decodePosition(id, positions[id])
		// An object that is gone is not checked by a run either.
		if err != nil || s.acceptsChanges || checked[at.settings] || at.MissingSince != 0 {
			continue
		}
		if err := s.checkChange(at.settings); err != nil {
			return fmt.Errorf("%s %w", id, err)
		}
		checked[at.settings] = true
	}
	return nil
}

// checkChange refuses options that might have given other rows from what has been read.
// Finding out, as is done for local files, would mean fetching it all again.
func (s *spout) checkChange(stored string) error {
	old, err := settings.Decode(stored, s.Keys)
	if err != nil {
		return fmt.Errorf("cannot be read on: %w", err)
	}
	if len(s.ChangedSince(old)) == 0 || s.OnlyAddsFieldsTo(old) {
		return nil
	}
	return fmt.Errorf("was read when %s\nundo the change; or set `on_change: continue` for one run, to apply it to new input only; "+
		"or apply it to all input, with `tridentctl state rebuild` on the states that the spout feeds; "+
		"or read all input again after `tridentctl state reset`, which loses what came from objects that are gone", s.DescribeChange(old))
}

// Backlog counts a compressed or Parquet object whole until it is read to its end.
func (s *source) Backlog() (backlog plugins.Backlog) {
	objects, _ := s.known()
	for _, o := range objects {
		backlog.Bytes += o.Size
		part := s.partitions[o.String()]
		switch {
		case part == nil || part.at.version != o.Version:
		case part.at.Done:
			backlog.Bytes -= o.Size
		case !isCompressed(o) && !s.Input.NeedsIndex():
			backlog.Bytes -= min(o.Size, part.at.text.Cursor.Offset)
		}
	}
	return backlog
}

// Stall implements plugins.Stalling.
func (s *source) Stall() (stall plugins.Stall) {
	if objects, sound := s.known(); s.follow && sound && len(objects) == 0 {
		for _, p := range s.patterns {
			stall.Unmatched = append(stall.Unmatched, p.String())
		}
	}
	return stall
}
