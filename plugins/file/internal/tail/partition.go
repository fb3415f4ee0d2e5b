package tail

import (
	"path/filepath"
	"strconv"

	"tridentctl/plugins"
	"tridentctl/plugins/file/internal/identity"
	"tridentctl/plugins/file/internal/position"
)

// startedID is a partition with no input. Its position records that
// `start: latest` has had its one effect, even if there was no file then.
const startedID = "#started"

// partition is some content, and how far it has been read.
type partition struct {
	id     string // the name of the file it was first found in, and maybe #n
	stored plugins.Position
	at     position.Position
	file   *file // nil while no file holds the content

	// shortEnd is the end of the partition's file, if that is a copy that stops short
	// of what was read from the original.
	shortEnd *identity.Fingerprint
	recent   recentText
	loss     loss
	expired  bool
	// converted is set while at is under other settings than stored is.
	converted bool

	sibling *file // the unlisted file that the content was found in
	// replaced is set if the file left its name by being overwritten or backed up, not rotated.
	replaced, toldReplaced bool
}

func (s *source) startPartition(f *file) {
	id := f.Name
	for n := 2; s.partitions[id] != nil || position.FirstName(id) != f.Name; n++ {
		id = f.Name + "#" + strconv.Itoa(n)
	}
	part := &partition{id: id, at: position.Position{Name: f.Name}}
	s.partitions[id] = part
	part.file, f.partition = f, part
}

// attach gives a partition the file that holds its content.
func (s *source) attach(part *partition, f *file) {
	if part.file != nil && part.file.unlisted {
		s.drop(part.file)
	}
	s.detach(part)
	if f.partition != nil {
		s.detach(f.partition)
	}
	part.file, f.partition = f, part
	f.verified, part.loss = true, lossUnknown
	part.sibling, part.replaced, part.toldReplaced = nil, false, false
}

// detach separates a partition from its file, and deletes it if it has read nothing.
func (s *source) detach(part *partition) {
	if f := part.file; f != nil {
		f.stopReading()
		f.partition, f.idle, f.wasCut = nil, notIdle, false
	}
	part.file, part.shortEnd = nil, nil
	if !part.at.Started() {
		delete(s.partitions, part.id)
	}
}

func (part *partition) moveTo(p position.Position) {
	part.at, part.stored, part.converted = p, p.Encode(part.id), false
}

// rotated reports whether the content has left the name it was written under.
func (part *partition) rotated() bool {
	first := position.FirstName(part.id)
	return part.file.unlisted || part.file.Name != first && filepath.Base(part.file.Name) != filepath.Base(first) && !part.file.aliased
}

// atEnd reports whether the file was read to its end, and has not been written to since.
func (part *partition) atEnd() bool {
	return part.at.Is(position.Complete) && part.at.Stamp.SameWrites(part.file.stamp) && part.shortEnd == nil
}

// relocated reports whether the stored position is out of date, though nothing more was read.
func (part *partition) relocated() bool {
	return part.at.Started() && (part.at.Name != part.file.Name || part.at.MissingSince != 0 || part.converted)
}
