package replica

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"strings"

	"tridentctl/plugins/objectstore"
)

// bucket is a replica under a prefix in object storage.
type bucket struct {
	client       *objectstore.Client
	head, pieces objectstore.URL
}

func connectBucket(ctx context.Context, url string) (objects, error) {
	prefix, err := objectstore.Parse(strings.TrimRight(url, "/") + "/")
	if err != nil {
		return nil, err
	}
	client, err := objectstore.Connect(ctx)
	return bucket{client, prefix.Child(headName), prefix.Child(piecesFolder + "/")}, err
}

func (b bucket) readHead(ctx context.Context) ([]byte, string, error) {
	var data bytes.Buffer
	version, err := b.client.Get(ctx, b.head, maxHeadBytes, &data)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", nil
	}
	return data.Bytes(), version, err
}

func (b bucket) swapHead(ctx context.Context, version string, data []byte) (string, error) {
	content := io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
	next, err := b.client.Put(ctx, b.head, content, objectstore.Condition{Absent: version == "", Version: version})
	if errors.Is(err, objectstore.ErrChanged) {
		err = errHeadChanged
	}
	return next, err
}

func (b bucket) putPiece(ctx context.Context, name string, content *io.SectionReader) error {
	_, err := b.client.Put(ctx, b.pieces.Child(name), content, objectstore.Condition{})
	return err
}

func (b bucket) copyPiece(ctx context.Context, name string, size int64, to io.Writer) error {
	_, err := b.client.Get(ctx, b.pieces.Child(name), size, to)
	return err
}

func (b bucket) deletePiece(ctx context.Context, name string) error {
	return b.client.Delete(ctx, b.pieces.Child(name))
}

func (b bucket) listPieces(ctx context.Context) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for o, err := range b.client.List(ctx, b.pieces) {
			if !yield(strings.TrimPrefix(o.Key, b.pieces.Key), err) {
				return
			}
		}
	}
}
