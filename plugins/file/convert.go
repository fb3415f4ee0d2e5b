package file

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"
)

// settingsOf returns the settings that a position was reached under. One of version 1
// names none, and is taken to have the current ones.
func (s *source) settingsOf(at position) (*settings, error) {
	if at.settings == "" || at.settings == s.stored {
		return s.settings, nil
	}
	if s.earlier[at.settings] == nil {
		old, err := decodeSettings(at.settings)
		if err != nil {
			return nil, fmt.Errorf("%s: %w; run the tridentctl that read it", s.locate(at.name).path, err)
		}
		s.earlier[at.settings] = old
	}
	return s.earlier[at.settings], nil
}

// convertPositions brings the position of each track that has a file under the current settings.
func (s *source) convertPositions(ctx context.Context) error {
	for _, f := range s.files {
		if f.isNew() || f.track.at.settings == s.stored {
			continue
		}
		at, err := s.convert(ctx, f, f.track.at)
		if err != nil {
			return err
		}
		f.track.at, f.track.converted = at, true
	}
	return nil
}

// convert returns the same place in a file as the current settings describe it. Unless
// `on_change` says otherwise, it refuses if they would have given other tuples up to there.
func (s *source) convert(ctx context.Context, f *file, at position) (position, error) {
	old, err := s.settingsOf(at)
	if err != nil {
		return at, err
	}
	if !s.acceptsChanges {
		if err := s.checkStart(f, at, old); err != nil {
			return at, err
		}
	}
	at.settings = s.stored
	changed := slices.DeleteFunc(s.changedSince(old), func(name string) bool { return name == "start" })
	if len(changed) == 0 || s.onlyAddsFieldsTo(old) {
		return at, nil
	}
	if now := s.clock.now(); now.Sub(s.toldChange) >= time.Minute {
		s.toldChange = now
		s.log.Info("the spout's options have changed; going over what was read before", "file", f.path)
	}
	was := span{at.since, at.cursor.Offset}
	is, err := s.transcodeSpan(f, was, old, s.settings)
	if err != nil {
		return at, err
	}
	if s.acceptsChanges {
		is.start = is.end // The tuples before here are not compared, now or at a later change.
	}
	reread, err := s.reread(ctx, f, s.settings, s.settings, is, old)
	if err != nil {
		return at, err
	}
	if !s.acceptsChanges {
		if err := s.checkTuples(ctx, f, old, was, reread); err != nil {
			return at, err
		}
	}
	at.cursor.Offset, at.cursor.Layout, at.mark, at.since = is.end, reread.cursor.Layout, reread.edges.mark(), is.start
	at.flags &^= unterminated
	if !bytes.HasSuffix(reread.edges.tail, []byte("\n")) && string(reread.edges.head) != "\ufeff" {
		at.flags |= unterminated
	}
	return at, nil
}

func (s *source) checkStart(f *file, at position, old *settings) error {
	switch {
	case old.latest && !s.latest && at.since > 0:
		return s.refuseChange(f, old, "its first part was passed over, and would now be read")
	case s.latest && !old.latest:
		return s.refuseChange(f, old, "only a first run passes over what files hold")
	}
	return nil
}

// checkTuples compares what a part of a file gave with what it gives now.
func (s *source) checkTuples(ctx context.Context, f *file, old *settings, read span, now *rereading) error {
	if now.refusal != nil {
		return s.refuseChange(f, old, "that part is now refused: "+now.refusal.Error())
	}
	before, err := s.reread(ctx, f, old, old, read, s.settings)
	switch {
	case err != nil || before.equals(now):
		return err
	case before.rows != now.rows:
		return s.refuseChange(f, old, fmt.Sprintf("that part gave %d good rows, and would now give %d", before.rows, now.rows))
	}
	if old.encoding != s.encoding && old.input.IsUTF8(nil) {
		// Other encodings are almost never valid UTF-8 by chance, so a file that was
		// valid so far was read rightly, and has been continued in another encoding.
		asUTF8, err := s.reread(ctx, f, old, s.settings, read, old)
		if err != nil {
			return err
		}
		if before.equals(asUTF8) {
			s.log.Warn("the start of a file was read as UTF-8, and its rows are kept; the new encoding applies to the rest", "file", f.path)
			return nil
		}
	}
	return s.refuseChange(f, old, "that part would now give other values")
}

func (s *source) refuseChange(f *file, old *settings, effect string) error {
	return fmt.Errorf("%s was read while %s; %s. Either:\n"+
		"  - undo the change\n"+
		"  - set `on_change: continue` on the spout for one run, to keep the results so far and apply the change to new input only\n"+
		"  - run `tridentctl state reset` to read all input again; what came from input that is gone is then lost",
		f.path, s.describeChange(old), effect)
}

// likelyEncodings are tried for a position of version 1 that does not match its file.
var likelyEncodings = []string{
	"utf-8", "windows-1252", "windows-1250", "windows-1251", "iso-8859-2", "iso-8859-15", "koi8-r", "macintosh",
	"utf-16le", "utf-16be", "shift_jis", "euc-jp", "euc-kr", "gbk", "big5",
}

// inferEncodings finds the encoding of each position of version 1, which does not
// store it, in case it was changed along with the upgrade.
func (s *source) inferEncodings(ctx context.Context) error {
	for _, t := range s.tracks {
		if t.file != nil || t.at.settings != "" || t.at.missingSince != 0 {
			continue
		}
		f := s.byPath[s.locate(t.at.name).path]
		if f == nil {
			continue
		}
		at, err := s.inferEncoding(f, t.at)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		t.at = at
	}
	return nil
}

// inferEncoding returns a position of version 1 with settings under which it matches a file, or else unchanged.
func (s *source) inferEncoding(f *file, stored position) (position, error) {
	at := stored
	for i := 0; ; i++ {
		candidate, err := s.settingsOf(at)
		if err != nil {
			return stored, err
		}
		var matches bool
		err = s.inspectAs(f, candidate, func(text *text) (err error) {
			if f.isArchive() { // which does not grow, and is costly to read on
				head, err := text.head()
				matches = at.mark.startsLike(head)
				return err
			}
			_, matches, err = text.reach(at.mark)
			return err
		})
		switch {
		case errors.As(err, new(*fs.PathError)):
			return stored, nil // It is reported if the file has to be read.
		case matches:
			return at, nil
		case err != nil, i == len(likelyEncodings):
			return stored, err
		}
		at.settings = s.withEncoding(likelyEncodings[i])
	}
}
