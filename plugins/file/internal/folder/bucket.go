package folder

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"tridentctl/plugins/objectstore"
)

const (
	// readBytes is fetched ahead when an object is read back.
	readBytes = 6 << 20
	// parallelDeletes is how many objects are deleted at a time.
	parallelDeletes = 16
)

// Bucket returns the destination under a prefix in object storage. The prefix is empty or ends in /.
func Bucket(prefix objectstore.URL) Destination {
	return &bucket{prefix: prefix, client: sync.OnceValues(func() (*objectstore.Client, error) { return objectstore.Connect(context.Background()) })}
}

type bucket struct {
	prefix objectstore.URL
	client func() (*objectstore.Client, error)
}

func (b *bucket) String() string { return strings.TrimSuffix(b.prefix.String(), "/") }

// bucketDraft is a local file, since a request must state its length and may have to be sent again.
type bucketDraft struct {
	*bufio.Writer
	file *os.File
	to   *bucket
	name string
}

func (b *bucket) Begin(name string) (Draft, error) {
	file, err := b.Scratch()
	if err != nil {
		return nil, err
	}
	return bucketDraft{bufio.NewWriterSize(file, 64<<10), file, b, name}, nil
}

func (d bucketDraft) Publish(ctx context.Context) error {
	client, err := d.to.client()
	if err := cmp.Or(err, d.Flush()); err != nil {
		return err
	}
	size, err := d.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	content := io.NewSectionReader(d.file, 0, size)
	if _, err = client.Put(ctx, d.to.prefix.Child(d.name), content, objectstore.Condition{Absent: true}); errors.Is(err, objectstore.ErrChanged) {
		return d.to.checkSame(ctx, d.name, content)
	}
	return err
}

func (d bucketDraft) Close() { _ = d.file.Close() } // It has no name, so nothing of it is kept.

// checkSame accepts an object that is in the way if it has the content that was to be written. A request
// can arrive after its answer was given up on, even after the run that sent it was killed.
func (b *bucket) checkSame(ctx context.Context, name string, content io.Reader) error {
	existing, err := b.Open(ctx, name)
	if err != nil {
		return err
	}
	theirs, ours := sha256.New(), sha256.New()
	_, readErr := io.Copy(theirs, existing)
	_, err = io.Copy(ours, content)
	if err = cmp.Or(readErr, err, existing.Close()); err == nil && !bytes.Equal(theirs.Sum(nil), ours.Sum(nil)) {
		return fmt.Errorf("%s: %w", b.prefix.Child(name), fs.ErrExist)
	}
	return err
}

func (b *bucket) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	client, err := b.client()
	if err != nil {
		return nil, err
	}
	o, err := client.Stat(ctx, b.prefix.Child(name))
	if err != nil {
		return nil, err
	}
	return io.NopCloser(io.NewSectionReader(client.NewReader(ctx, o, readBytes), 0, o.Size)), nil
}

func (b *bucket) List(ctx context.Context, folder string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		client, err := b.client()
		if err != nil {
			yield("", err)
			return
		}
		below := b.prefix
		if folder != "" {
			below = below.Child(folder + "/")
		}
		for o, err := range client.List(ctx, below) {
			isMarker := strings.HasSuffix(o.Key, "/") // some tools mark a folder with an empty object
			if !isMarker && !yield(strings.TrimPrefix(o.Key, b.prefix.Key), err) {
				return
			}
		}
	}
}

func (b *bucket) Remove(ctx context.Context, names []string) error {
	client, err := b.client()
	if err != nil {
		return err
	}
	var deletes errgroup.Group
	deletes.SetLimit(parallelDeletes)
	for _, name := range names {
		deletes.Go(func() error { return client.Delete(ctx, b.prefix.Child(name)) })
	}
	return deletes.Wait()
}

func (*bucket) Scratch() (*os.File, error) {
	file, err := os.CreateTemp("", "tridentctl-part-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
