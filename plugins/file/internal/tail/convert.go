package tail

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/file/internal/content"
	"tridentctl/plugins/file/internal/disk"
	"tridentctl/plugins/file/internal/position"
	"tridentctl/plugins/file/internal/settings"
)

// settingsOf returns the settings that a position was reached under. One of version 1
// names none, and is taken to have the current ones.
func (s *source) settingsOf(at position.Position) (*settings.Settings, error) {
	if at.Settings == "" || at.Settings == s.Stored {
		return s.Settings, nil
	}
	if s.earlier[at.Settings] == nil {
		old, err := settings.Decode(at.Settings, s.Keys)
		if err != nil {
			return nil, fmt.Errorf("%s: %w; run the tridentctl that read it", s.locate(at.Name).Path, err)
		}
		s.earlier[at.Settings] = old
	}
	return s.earlier[at.Settings], nil
}

// convertPositions brings the position of each partition that has a file under the current settings.
func (s *source) convertPositions(ctx context.Context) error {
	for _, f := range s.files {
		if f.isNew() || f.partition.at.Settings == s.Stored {
			continue
		}
		at, err := s.convert(ctx, f, f.partition.at)
		if err != nil {
			return err
		}
		f.partition.at, f.partition.converted = at, true
	}
	return nil
}

// convert returns the same place in a file as the current settings describe it. Unless
// `on_change` says otherwise, it refuses if they would have given other tuples up to there.
func (s *source) convert(ctx context.Context, f *file, at position.Position) (position.Position, error) {
	old, err := s.settingsOf(at)
	if err != nil {
		return at, err
	}
	if !s.acceptsChanges {
		if err := s.checkStart(f, at, old); err != nil {
			return at, err
		}
	}
	if s.Latest && at.Settings == "" {
		at.Flags |= position.StartUnknown
	}
	at.Settings = s.Stored
	changed := slices.DeleteFunc(s.ChangedSince(old), func(name string) bool { return name == "start" })
	if len(changed) == 0 || s.OnlyAddsFieldsTo(old) {
		return at, nil
	}
	if now := s.clock.now(); now.Sub(s.toldChange) >= time.Minute {
		s.toldChange = now
		s.log.Info("the spout's options have changed; going over what was read before", "file", f.Path)
	}
	was := span{at.Since, at.Cursor.Offset}
	is, err := s.transcodeSpan(f, was, old, s.Settings)
	if err != nil {
		return at, err
	}
	if s.acceptsChanges {
		is.start = is.end // The tuples before here are not compared, now or at a later change.
		if s.Latest {
			at.Flags |= position.StartUnknown
		}
	}
	reread, err := s.reread(ctx, f, s.Settings, s.Settings, is, old)
	if err != nil {
		return at, err
	}
	if !s.acceptsChanges {
		if err := s.checkTuples(ctx, f, old, was, reread); err != nil {
			return at, err
		}
	}
	at.Cursor.Offset, at.Cursor.Layout, at.Fingerprint, at.Since = is.end, reread.cursor.Layout, reread.windows.Fingerprint(), is.start
	at.Flags &^= position.Unterminated
	if !bytes.HasSuffix(reread.windows.Tail, []byte("\n")) && string(reread.windows.Head) != "\ufeff" {
		at.Flags |= position.Unterminated
	}
	return at, nil
}

func (s *source) checkStart(f *file, at position.Position, old *settings.Settings) error {
	switch {
	case old.Latest && !s.Latest && at.Since > 0:
		return s.refuseChange(f, old, "its first part was passed over, and would now be read")
	case s.Latest && !old.Latest:
		return s.refuseChange(f, old, "only a first run passes over what files hold")
	}
	return nil
}

// checkTuples compares what a part of a file gave with what it gives now.
func (s *source) checkTuples(ctx context.Context, f *file, old *settings.Settings, read span, now *rereading) error {
	if now.refusal != nil {
		return s.refuseChange(f, old, "that part is now refused: "+now.refusal.Error())
	}
	before, err := s.reread(ctx, f, old, old, read, s.Settings)
	switch {
	case err != nil || before.equals(now):
		return err
	case before.rows != now.rows:
		return s.refuseChange(f, old, fmt.Sprintf("that part gave %d good rows, and would now give %d", before.rows, now.rows))
	}
	if old.Encoding != s.Encoding && old.Input.IsUTF8(nil) {
		// Other encodings are almost never valid UTF-8 by chance, so a file that was
		// valid so far was read rightly, and has been continued in another encoding.
		asUTF8, err := s.reread(ctx, f, old, s.Settings, read, old)
		if err != nil {
			return err
		}
		if before.equals(asUTF8) {
			s.log.Warn("the start of a file was read as UTF-8, and its rows are kept; the new encoding applies to the rest", "file", f.Path)
			return nil
		}
	}
	return s.refuseChange(f, old, "that part would now give other values")
}

// changeRefusal is the error for changed options that would have given other tuples.
type changeRefusal struct{ error }

// CheckEdit implements plugins.CheckingSpout. Other errors are left to the run, since they may be this machine's alone.
func (s *spout) CheckEdit(ctx context.Context, env plugins.SpoutEnv, positions map[string]plugins.Position) error {
	source := newSource(s, env, systemClock{})
	defer source.Close() //nolint:errcheck // only read
	if err := source.resume(positions); err != nil {
		return err
	}
	for _, part := range source.partitions {
		if part.at.Settings != "" && part.at.Settings != s.Stored {
			if refusal, isRefused := errors.AsType[changeRefusal](source.update(ctx)); isRefused {
				return refusal
			}
			break
		}
	}
	return nil
}

func (s *source) refuseChange(f *file, old *settings.Settings, effect string) error {
	return changeRefusal{fmt.Errorf("%s was read while %s; %s. Either:\n"+
		"  - undo the change\n"+
		"  - set `on_change: continue` on the spout for one run, to keep the results so far and apply the change to new input only\n"+
		"  - run `tridentctl state rebuild` on the states that the spout feeds, to apply it to all input\n"+
		"  - run `tridentctl state reset` to read all input again; what came from input that is gone is then lost",
		f.Path, s.DescribeChange(old), effect)}
}

// likelyEncodings are tried for a position of version 1 that does not match its file.
var likelyEncodings = []string{
	"utf-8", "windows-1252", "windows-1250", "windows-1251", "iso-8859-2", "iso-8859-15", "koi8-r", "macintosh",
	"utf-16le", "utf-16be", "shift_jis", "euc-jp", "euc-kr", "gbk", "big5",
}

// inferEncodings finds the encoding of each position of version 1, which does not
// store it, in case it was changed along with the upgrade.
func (s *source) inferEncodings(ctx context.Context) error {
	for _, part := range s.partitions {
		if part.file != nil || part.at.Settings != "" || part.at.MissingSince != 0 {
			continue
		}
		f := s.byPath[s.locate(part.at.Name).Path]
		if f == nil {
			continue
		}
		at, err := s.inferEncoding(f, part.at)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		part.at = at
	}
	return nil
}

// inferEncoding returns a position of version 1 with settings under which it matches a file, or else unchanged.
func (s *source) inferEncoding(f *file, stored position.Position) (position.Position, error) {
	at := stored
	for i := 0; ; i++ {
		candidate, err := s.settingsOf(at)
		if err != nil {
			return stored, err
		}
		var matches bool
		err = s.inspectAs(f, candidate, func(text *content.Text) (err error) {
			if f.isArchive() { // which does not grow, and is costly to read on
				head, err := text.Head()
				matches = at.Fingerprint.StartsLike(head)
				return err
			}
			_, matches, err = text.Reach(at.Fingerprint)
			return err
		})
		switch {
		case errors.As(err, new(*fs.PathError)) && !disk.IsFailure(err):
			return stored, nil // It is reported if the file has to be read.
		case matches:
			return at, nil
		case err != nil, i == len(likelyEncodings):
			return stored, err
		}
		at.Settings = s.WithEncoding(likelyEncodings[i])
	}
}
