package tail

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/file/internal/disk"
	"tridentctl/plugins/file/internal/position"
	"tridentctl/plugins/file/internal/records"
	"tridentctl/plugins/internal/replay"
)

// OpenReplay finds each committed position's content as a run would, also under a rotated name.
func (s *spout) OpenReplay(ctx context.Context, env plugins.ReplayEnv) (plugins.OpaqueSource, error) {
	once := *s
	once.follow, once.settle, once.acceptsChanges = false, 0, true
	src := newSource(&once, env.SpoutEnv, systemClock{})
	replayed := &replay.Source{InTurn: s.EmitsChanges(), OnClose: func() { _ = src.Close() }} // it has no watcher, so this cannot fail
	err := src.findCommitted(ctx, env)
	for i := 0; i < len(src.files) && err == nil; i++ {
		var partition replay.Partition
		partition, err = src.replayOf(ctx, src.files[i], env, s.follow)
		replayed.Add(partition)
	}
	if err != nil {
		return nil, errors.Join(explainMoved(err), replayed.Close())
	}
	return replayed, nil
}

func explainMoved(err error) error {
	if errors.Is(err, errMoved) || errors.Is(err, records.ErrMismatch) {
		return fmt.Errorf("a file was rotated or rewritten while it was being read again (%w); try once more", err)
	}
	return err
}

// findCommitted gives each partition its file, and reports those that have none.
func (s *source) findCommitted(ctx context.Context, env plugins.ReplayEnv) error {
	s.log = slog.New(slog.DiscardHandler) // A scan's warnings are about what is yet to be read.
	defer func() { s.log = s.env.Log }()
	if err := s.resume(env.Committed); err != nil {
		return err
	}
	entries, _, err := s.walk(ctx, func(string) {}, nil)
	if err != nil {
		return err
	}
	s.links = disk.LinkResolver{Topology: s.patterns[0].Folder}
	if err := cmp.Or(s.updateFiles(entries), s.match(ctx)); err != nil {
		return err
	}
	finder := &siblingFinder{source: s}
	for _, id := range slices.Sorted(maps.Keys(s.partitions)) {
		part := s.partitions[id]
		if err := s.attachSibling(part, finder); err != nil {
			return err
		}
		switch path := s.locate(part.at.Name).Path; {
		case part.file != nil, s.wasPassedOver(part.at):
		case s.isLeftOut(part):
			env.Gone(path + " was read, and `path` no longer matches it")
		case s.byPath[path] != nil:
			env.Gone(path + " has been rotated away or rewritten since it was read")
		default:
			env.Gone(path + " has been deleted or moved")
		}
	}
	s.sortFiles()
	return nil
}

// wasPassedOver reports whether `start: latest` left out all the text before a position.
func (s *source) wasPassedOver(at position.Position) bool {
	return s.Latest && at.Since == at.Cursor.Offset && !at.Is(position.StartUnknown)
}

// attachSibling gives a partition that has no file the rotated one that holds its content, if any.
func (s *source) attachSibling(part *partition, finder *siblingFinder) error {
	if part.file != nil {
		return nil
	}
	f, err := finder.find(part.at, func(*file) bool { return false })
	if f != nil {
		s.add(f)
		s.attach(part, f)
	}
	return err
}

// committedText is the part of a file that committed batches have read.
type committedText struct {
	*source
	file  *file
	id    string
	start int64             // of the text that gives tuples
	end   position.Position // under the present settings
	next  plugins.Position  // where the next run goes on
	at    plugins.Position  // of the file's reader
	gone  func(what string)
}

func (s *source) replayOf(ctx context.Context, f *file, env plugins.ReplayEnv, follows bool) (replay.Partition, error) {
	if f.isNew() {
		s.startPartition(f)
		return replay.Partition{ID: f.partition.id, Name: f.Path, AtEnd: plugins.CaughtUp}, nil
	}
	part := f.partition
	text := &committedText{source: s, file: f, id: part.id, end: part.at, next: part.stored, gone: env.Gone}
	partition := replay.Partition{ID: part.id, Name: f.Path, AtEnd: plugins.CaughtUp, Read: text.emit, Left: text.left}
	if part.atEnd() && (!follows || f.isArchive() || part.rotated()) {
		partition.AtEnd = plugins.Finished
	}
	switch {
	case part.shortEnd != nil: // The check at its end reports what it lacks.
		text.end.Cursor.Offset = part.shortEnd.Offset
		return partition, nil
	case s.Latest && (part.at.Settings == "" || part.at.Is(position.StartUnknown)):
		env.Gone(f.Path + " was read under `start: latest`, and the store does not say from where")
	case mayBeEdited(part):
		s.log.Warn(f.Path + " has been modified since it was read, and is read as it is now")
	case !s.Latest && part.at.Since > 0 && part.at.Settings == s.Stored:
		s.log.Warn(f.Path + " was partly read under other options, and is read under the present ones")
	}
	return partition, text.useSettings(ctx)
}

// useSettings puts the text's bounds under the present settings, which the next run then accepts.
func (t *committedText) useSettings(ctx context.Context) error {
	stored := t.end
	old, err := t.settingsOf(stored)
	if err != nil {
		return err
	}
	if t.Latest {
		passed, err := t.transcodeSpan(t.file, span{end: stored.Since}, old, t.Settings)
		if err != nil {
			return err
		}
		t.start = passed.end
	}
	if old == t.Settings {
		return nil
	}
	t.end, err = t.convert(ctx, t.file, stored)
	t.end.Since, t.end.Flags = t.start, t.end.Flags&^position.StartUnknown|stored.Flags&position.StartUnknown
	t.next = t.end.Encode(t.id)
	return err
}

func (t *committedText) left(from plugins.Position) plugins.Backlog {
	at, _ := position.Decode(t.id, from) // it is one of its own
	return plugins.Backlog{Bytes: t.end.Cursor.Offset - at.Cursor.Offset}
}

func (t *committedText) emit(ctx context.Context, from plugins.Position, limit plugins.Limit) (plugins.Emission, error) {
	f := t.file
	if f.reading == nil || !bytes.Equal(from, t.at) {
		if err := t.seek(ctx, from); err != nil {
			return plugins.Emission{}, explainMoved(err)
		}
	}
	pieces, err := f.reading.Take(limit, true)
	reached := f.reading.Position()
	if err != nil || t.readings > t.budget {
		f.stopReading()
	}
	t.at = reached.Encode(t.id)
	switch {
	case err == nil:
		return plugins.Emission{Pieces: records.AsPieces(pieces), To: t.at}, nil
	case !errors.Is(err, io.EOF):
		records.Release(pieces)
		return plugins.Emission{}, err
	case reached.Fingerprint != t.end.Fingerprint, reached.Cursor.Line != t.end.Cursor.Line && bytes.Equal(t.next, f.partition.stored):
		t.gone(f.Path + " no longer has all the lines that were read from it")
	}
	return plugins.Emission{Pieces: records.AsPieces(pieces), To: t.next, Progress: plugins.Finished}, nil
}

// seek gives the file a reader at a position, or for nil at the start of the text that gives tuples.
func (t *committedText) seek(ctx context.Context, to plugins.Position) error {
	at, err := position.Decode(t.id, to)
	if err != nil {
		return err
	}
	if to == nil && t.start > 0 {
		if err := t.begin(at, t.start); err != nil {
			return err
		}
		if err := t.file.reading.Skip(true, ctx.Err); !errors.Is(err, io.EOF) {
			return err
		}
		at = t.file.reading.Position()
	}
	return t.begin(at, t.end.Cursor.Offset)
}

func (t *committedText) begin(at position.Position, stop int64) (err error) {
	f := t.file
	f.stopReading()
	if err := f.open(t.clock.now()); err != nil {
		return err
	}
	f.reading, err = t.read(f, position.FirstName(t.id), f.stamp.Size, t.end.Stamp.Modified, at, stop)
	return err
}
