package file

import (
	"path/filepath"
	"strconv"
	"strings"

	"tridentctl/plugins"
)

// startedID is a partition with no input. Its position records that
// `start: latest` has had its one effect, even if there was no file then.
const startedID = "#started"

// track is a partition: some content, and how far it has been read.
type track struct {
	id     string // the name of the file it was first found in, and maybe #n
	stored plugins.Position
	at     position
	file   *file // nil while no file holds the content

	// clipped is the end of the track's file, if that is a copy that stops short
	// of what was read from the original.
	clipped *mark
	recent  recentText
	loss    loss
	expired bool
	// converted is set while at is under other settings than stored is.
	converted bool

	stray *file // the unlisted file that the content was found in
	// replaced is set if the file left its name by being overwritten or backed up, not rotated.
	replaced, toldReplaced bool
}

// firstName returns the file name in a partition's id.
func firstName(id string) string {
	if i := strings.LastIndexByte(id, '#'); i >= 0 {
		return id[:i]
	}
	return id
}

func (s *source) startTrack(f *file) {
	id := f.name
	for n := 2; s.tracks[id] != nil || firstName(id) != f.name; n++ {
		id = f.name + "#" + strconv.Itoa(n)
	}
	t := &track{id: id, at: position{name: f.name}}
	s.tracks[id] = t
	t.file, f.track = f, t
}

// attach gives a track the file that holds its content.
func (s *source) attach(t *track, f *file) {
	if t.file != nil && t.file.departed {
		s.drop(t.file)
	}
	s.detach(t)
	if f.track != nil {
		s.detach(f.track)
	}
	t.file, f.track = f, t
	f.verified, t.loss = true, lossUnknown
	t.stray, t.replaced, t.toldReplaced = nil, false, false
}

// detach parts a track from its file. One that has read nothing ends with that.
func (s *source) detach(t *track) {
	if f := t.file; f != nil {
		f.stopReading()
		f.track, f.idle = nil, notIdle
	}
	t.file, t.clipped = nil, nil
	if !t.at.started() {
		delete(s.tracks, t.id)
	}
}

func (t *track) moveTo(p position) { t.at, t.stored, t.converted = p, p.encode(t.id), false }

// rotated reports whether the content has left the name it was written under.
func (t *track) rotated() bool {
	first := firstName(t.id)
	return t.file.departed || t.file.name != first && filepath.Base(t.file.name) != filepath.Base(first) && !t.file.aliased
}

// atEnd reports whether the stored position already says all there is to say of the file.
func (t *track) atEnd() bool {
	return t.at.is(complete) && t.at.stamp.sameWrites(t.file.stamp) && t.clipped == nil
}

// relocated reports whether the stored position is out of date, though nothing more was read.
func (t *track) relocated() bool {
	return t.at.started() && (t.at.name != t.file.name || t.at.missingSince != 0 || t.converted)
}
