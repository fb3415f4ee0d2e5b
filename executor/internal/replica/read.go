package replica

import (
	"context"
	"errors"
	"fmt"

	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/vfs"
)

// IsCurrent reports whether a state folder has all that a replica has. It takes no lock.
func IsCurrent(ctx context.Context, fs vfs.FS, url, dir string) (bool, error) {
	_, h, err := connectAndRead(ctx, fs, url)
	if err != nil {
		return false, err
	}
	local := localStore{dir: dir}
	local.image, local.err = store.Survey(fs, dir)
	local.link, err = readLink(fs, dir)
	if err != nil || local.err != nil || h.Manifest == nil {
		return false, err
	}
	isCurrent, err := local.isCurrent(h)
	return isCurrent && local.link.Detached == nil, describe(url, err)
}

// Fetch copies a replica's last commit to an empty folder, beside any run. It fails with
// store.ErrNoStore if there is none.
func Fetch(ctx context.Context, fs vfs.FS, url, dir string) (err error) {
	from, h, err := connectAndRead(ctx, fs, url)
	if err != nil {
		return err
	}
	restorer, err := store.NewRestorer(fs, dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, restorer.Close()) }()
	h, err = newDownload(from, restorer).reachLatest(ctx, h)
	if err == nil && h.Manifest == nil {
		err = store.ErrNoStore
	}
	return describe(url, err)
}

func connectAndRead(ctx context.Context, fs vfs.FS, url string) (from objects, h *head, err error) {
	from, err = connect(ctx, fs, url)
	if err == nil {
		h, err = readHead(ctx, from)
	}
	return from, h, describe(url, err)
}

// describe names the replica in an error, if there is one.
func describe(url string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("replica %s: %w", url, err)
}
