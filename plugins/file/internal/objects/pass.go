package objects

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"tridentctl/plugins"
	"tridentctl/plugins/file/compression"
	"tridentctl/plugins/file/internal/content"
	"tridentctl/plugins/file/internal/disk"
	"tridentctl/plugins/file/internal/records"
	"tridentctl/plugins/format"
	"tridentctl/plugins/objectstore"
)

// defaultBufferBytes is the most that is fetched ahead of one object's reader.
const defaultBufferBytes = 24 << 20

// wholeFetchBytes is the size up to which fetching all of an object costs less than several requests.
const wholeFetchBytes = 1 << 20

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// pass reads one version of an object from a position on.
type pass struct {
	*records.Reader
	at objectPosition
}

func isCompressed(o objectstore.Object) bool { return compression.Of(o.Key) != compression.None }

func (s *source) bufferBytes() int64 {
	if s.env.BufferBytes == 0 {
		return defaultBufferBytes
	}
	return min(defaultBufferBytes, int64(s.env.BufferBytes)/maxPasses)
}

// newReader does not read ahead in a large object whose format picks the ranges that it needs.
func newReader(ctx context.Context, client *objectstore.Client, o objectstore.Object, input *format.Input, bufferBytes int64) *objectstore.Reader {
	if input.NeedsIndex() && o.Size > min(wholeFetchBytes, bufferBytes) {
		bufferBytes = 0
	}
	return client.NewReader(ctx, o, bufferBytes)
}

func (s *source) openText(part *partition) (*content.Text, error) {
	o, reader := *part.object, part.fetched
	if part.fetched = nil; reader == nil || part.fetchedVersion != o.Version {
		reader = newReader(s.ctx, s.client, o, s.Input, s.bufferBytes())
	}
	text, err := content.Open(reader, part.id, o.Size, compression.Of(o.Key), s.Input)
	if err == nil && text.Index != nil {
		text.Index.ReadBytes = int(s.bufferBytes() / 3) // as with text, earlier reads may still be in use
	}
	return text, err
}

// startPass reads the listed version up to stop. It starts at a position if that is in this
// version, or in an earlier one that this only adds to, and otherwise at the start.
func (s *source) startPass(part *partition, from objectPosition, stop int64) (*pass, error) {
	if from.version != "" && from.version != part.object.Version {
		if extends, err := s.extends(part, from); err != nil {
			return nil, err
		} else if !extends {
			from = objectPosition{progress: progress{Restarts: from.Restarts + 1}}
		}
	}
	from.Done, from.MissingSince, from.version, from.settings = false, 0, part.object.Version, s.Stored
	text, err := s.openText(part)
	if err != nil {
		return nil, err
	}
	stamp := disk.Stamp{Size: part.object.Size, Modified: part.object.Modified.UnixNano()}
	reader, err := records.NewReader(text, s.Input, s.env, disk.Location{Path: part.id, Name: part.id}, stamp, from.text, stop)
	if errors.Is(err, records.ErrMismatch) {
		return nil, fmt.Errorf("%s is half read, and the changed options give it other text; finish it under the old ones first", part.id)
	} else if err != nil {
		return nil, err
	}
	reader.OnClose = func() {}
	return &pass{reader, from}, nil
}

// extends reports whether the listed version starts with all the text that was read up to a position.
func (s *source) extends(part *partition, at objectPosition) (bool, error) {
	if !s.Input.IsText() || !at.text.Started() {
		return !at.Done && !at.text.Started(), nil
	}
	text, err := s.openText(part)
	if err != nil {
		return false, err
	}
	defer text.Free()
	checksum := crc32.New(castagnoli)
	if _, err = io.CopyN(checksum, text, at.text.Cursor.Offset); isEnd(err) {
		return false, nil
	}
	return checksum.Sum32() == at.Checksum, err
}

// take returns pieces up to a limit, and moves the position past them.
func (p *pass) take(limit plugins.Limit) ([]*records.Piece, error) {
	pieces, err := p.TakeUnsummed(limit, true) // an object appears whole, so its end ends a record
	if p.at.Done = isEnd(err); err != nil && !p.at.Done {
		records.Release(pieces)
		return nil, err
	}
	for _, piece := range pieces {
		p.at.Checksum = crc32.Update(p.at.Checksum, castagnoli, piece.Bytes())
	}
	p.at.text = p.Position()
	return pieces, nil
}
