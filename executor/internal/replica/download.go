package replica

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"

	"golang.org/x/sync/errgroup"

	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/vfs"
)

// transfers is how many pieces are moved at a time.
const transfers = 8

// download brings a state folder up to one head after another, fetching only what is new.
type download struct {
	from      objects
	to        *store.Restorer
	installed []byte           // the manifest of the last head that it reached
	fetched   map[string]int64 // how much of each file is known to be right
}

func newDownload(from objects, to *store.Restorer) *download {
	return &download{from: from, to: to, fetched: map[string]int64{}}
}

// reach makes the folder's store equal to a head's. If a run has moved on meanwhile and
// deleted a piece, the error matches fs.ErrNotExist.
func (d *download) reach(ctx context.Context, h *head) error {
	image, err := h.image()
	switch {
	case err != nil:
		return err
	case image.Manifest == nil:
		clear(d.fetched)
		d.installed = nil
		return d.to.Erase()
	case bytes.Equal(image.Manifest, d.installed):
		return nil
	}
	maps.DeleteFunc(d.fetched, func(key string, _ int64) bool { return h.Files[key] == nil })
	for _, f := range image.Files {
		if d.to.IsWhole(f) || d.fetched[f.Key] == f.Length {
			continue
		}
		file, err := d.to.Open(f)
		if err != nil {
			return err
		}
		if err := d.fetchFile(ctx, h.Files[f.Key], file, d.fetched[f.Key]); err != nil {
			return err
		}
		d.fetched[f.Key] = f.Length
	}
	if err := d.to.Install(image); err != nil {
		return err
	}
	d.installed = image.Manifest
	return nil
}

func (d *download) fetchFile(ctx context.Context, pieces []piece, file vfs.File, known int64) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(transfers)
	var end int64
	for _, p := range pieces {
		start := end
		end += p.Length
		if end > known {
			group.Go(func() error { return d.fetchPiece(ctx, p, file, start) })
		}
	}
	return group.Wait()
}

// fetchPiece leaves bytes alone that are right already.
func (d *download) fetchPiece(ctx context.Context, p piece, file vfs.File, offset int64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if p.isIn(file, offset) {
		return nil
	}
	hash := crc32.New(castagnoli)
	if err := d.from.copyPiece(ctx, p.name(), p.Length, io.MultiWriter(io.NewOffsetWriter(file, offset), hash)); err != nil {
		return err
	}
	if hash.Sum32() != p.Checksum {
		return fmt.Errorf("%s/%s fails its checksum", piecesFolder, p.name())
	}
	return nil
}

func (p piece) isIn(file io.ReaderAt, offset int64) bool {
	sum, err := checksumOf(io.NewSectionReader(file, offset, p.Length))
	return err == nil && sum == p.Checksum
}

// hasSameLog reports whether those of a head's log segments that the folder has start with the head's bytes.
func (d *download) hasSameLog(h *head) (bool, error) {
	image, err := h.image()
	if err != nil {
		return false, err
	}
	for _, f := range image.Files {
		if !d.to.Has(f) || d.to.IsWhole(f) {
			continue
		}
		file, err := d.to.Open(f)
		if err != nil {
			return false, err
		}
		var offset int64
		for _, p := range h.Files[f.Key] {
			if !p.isIn(file, offset) {
				return false, nil
			}
			offset += p.Length
		}
	}
	return true, nil
}

// checksumOf fails if the content ends early.
func checksumOf(content *io.SectionReader) (uint32, error) {
	hash := crc32.New(castagnoli)
	_, err := io.CopyN(hash, io.NewSectionReader(content, 0, content.Size()), content.Size())
	return hash.Sum32(), err
}

// reachLatest follows a replica until the folder has one of its heads whole, and returns that.
func (d *download) reachLatest(ctx context.Context, h *head) (*head, error) {
	for missedBefore := false; ; {
		err := d.reach(ctx, h)
		if !errors.Is(err, fs.ErrNotExist) {
			return h, err
		}
		next, readErr := readHeadAfter(ctx, d.from, h)
		if readErr != nil {
			return nil, readErr
		}
		// One miss proves nothing, since a folder may have been unmounted for just that moment.
		isSame := bytes.Equal(next.Manifest, h.Manifest)
		if isSame && missedBefore {
			return nil, fmt.Errorf("a piece is missing: %w", err)
		}
		h, missedBefore = next, isSame
	}
}
