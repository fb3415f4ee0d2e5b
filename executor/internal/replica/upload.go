package replica

import (
	"bytes"
	"context"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/supervise"
)

const (
	maxPieceBytes = 64 << 20
	// Once a log ends with manySmallPieces pieces of under smallPieceBytes, they are uploaded
	// again as one. That keeps the head short, and a restore from taking a request a commit.
	smallPieceBytes = 256 << 10
	manySmallPieces = 32
)

// localError is a failure on this side, such as one to read the state folder, which no retry will mend.
type localError struct{ error }

func (e localError) Unwrap() error { return e.error }

// pieceSet knows the pieces that the head does not list.
type pieceSet struct {
	epoch      uint64
	hasGarbage supervise.Signal

	mu         sync.Mutex
	lastNumber uint64
	ahead      map[string][]piece // of files that were uploaded ahead and are not released, by key
	released   []piece            // of those that are; the head may list them
	garbage    []piece
}

func (s *pieceSet) init(h head) {
	s.epoch, s.ahead, s.hasGarbage = h.Epoch, map[string][]piece{}, supervise.NewSignal()
}

func (s *pieceSet) next(length int64) piece {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastNumber++
	return piece{Epoch: s.epoch, Number: s.lastNumber, Length: length}
}

func (s *pieceSet) uploadedAhead(key string) []piece {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ahead[key]
}

// Upload implements store.Replica.
func (w *Writer) Upload(f store.File) (release func(), err error) {
	pieces, err := w.uploadFrom(f, 0)
	if err != nil {
		return nil, err
	}
	s := &w.pieces
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ahead[f.Key] = pieces
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.released = append(s.released, s.ahead[f.Key]...)
		delete(s.ahead, f.Key)
	}, nil
}

// Publish implements store.Replica.
func (w *Writer) Publish(image store.Image) error {
	before := w.current()
	if before.WrittenIn == before.Epoch && bytes.Equal(before.Manifest, image.Manifest) {
		return nil
	}
	files := map[string][]piece{}
	for _, f := range image.Files {
		pieces := before.Files[f.Key]
		if pieces == nil {
			pieces = w.pieces.uploadedAhead(f.Key)
		}
		if lengthOf(pieces) < f.Length {
			pieces = withoutSmallEnd(pieces)
			more, err := w.uploadFrom(f, lengthOf(pieces))
			if err != nil {
				return err
			}
			pieces = slices.Concat(pieces, more)
		}
		files[f.Key] = pieces
	}
	err := w.changeHead(func(h *head) bool {
		h.WrittenIn, h.Manifest, h.Files = h.Epoch, image.Manifest, files
		return true
	})
	if err == nil {
		w.pieces.discard(before.Files, files)
	}
	return err
}

func withoutSmallEnd(pieces []piece) []piece {
	start := len(pieces)
	for start > 0 && pieces[start-1].Length < smallPieceBytes {
		start--
	}
	if len(pieces)-start >= manySmallPieces {
		return pieces[:start]
	}
	return pieces
}

// uploadFrom uploads the end of a file as new pieces.
func (w *Writer) uploadFrom(f store.File, offset int64) ([]piece, error) {
	pieces := make([]piece, (f.Length-offset+maxPieceBytes-1)/maxPieceBytes)
	var group errgroup.Group
	group.SetLimit(transfers)
	for i := range pieces {
		start := offset + int64(i)*maxPieceBytes
		pieces[i] = w.pieces.next(min(maxPieceBytes, f.Length-start))
		group.Go(func() error {
			return w.uploadPiece(&pieces[i], io.NewSectionReader(f.Content, start, pieces[i].Length))
		})
	}
	return pieces, group.Wait()
}

func (w *Writer) uploadPiece(p *piece, content *io.SectionReader) error {
	return w.retry(func(ctx context.Context) (err error) {
		p.Checksum, err = checksumOf(content)
		if err != nil {
			return localError{err}
		}
		return w.objects.putPiece(ctx, p.name(), content)
	})
}
