package folder

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"

	"tridentctl/plugins"
)

// standInMagic starts a stand-in, which goes on with the random part of a staged file's name.
const standInMagic = "\xff\x02"

func isStandIn(payload [][]byte) bool {
	return len(payload) == 1 && bytes.HasPrefix(payload[0], []byte(standInMagic))
}

func (o owner) stagedName(delivery uint64, standIn []byte) string {
	return o.hiddenName(delivery, kind(standIn[len(standInMagic):])+"."+stagedKind)
}

// Stage implements plugins.StagingWriter for a large delivery. No commit is made to wait for a bucket.
func (w *writer) Stage(d plugins.Delivery) (standIn []byte, keep func() error) {
	var size int64
	for _, part := range d.Payload {
		size += int64(len(part))
	}
	if _, isRemote := w.to.(*bucket); isRemote || size < w.largeBytes {
		return nil, nil
	}
	standIn = []byte(standInMagic + rand.Text())
	w.standIns.Store(d.Number, standIn)
	return standIn, func() error {
		return w.create(context.Background(), w.owner.stagedName(d.Number, standIn), false, segment{d.Number, w.rollBytes, d.Payload}.write)
	}
}

// forms returns a delivery's blocks, and what its segment is to hold.
func (w *writer) forms(ctx context.Context, d plugins.Delivery) (blocks, stored [][]byte, err error) {
	if standIn, isStaged := w.standIns.Load(d.Number); isStaged {
		w.staged[w.owner.stagedName(d.Number, standIn.([]byte))] = d.Number
		return d.Payload, [][]byte{standIn.([]byte)}, nil
	}
	blocks, err = w.blocksOf(ctx, d)
	return blocks, d.Payload, err
}

// blocksOf returns a payload, or what it stands for.
func (w *writer) blocksOf(ctx context.Context, d plugins.Delivery) ([][]byte, error) {
	if !isStandIn(d.Payload) {
		return d.Payload, nil
	}
	s, err := readSegment(ctx, w.to, w.owner.stagedName(d.Number, d.Payload[0]), d.Number)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, w.errLacksRows(d.Number)
	}
	return s.payload, err
}

// retireStaged has the staged files removed whose deliveries meet a condition.
func (w *writer) retireStaged(isSpent func(delivery uint64) bool) {
	maps.DeleteFunc(w.staged, func(name string, delivery uint64) bool {
		if isSpent(delivery) {
			w.obsolete = append(w.obsolete, name)
		}
		return isSpent(delivery)
	})
}
