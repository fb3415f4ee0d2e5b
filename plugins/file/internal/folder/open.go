package folder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"tridentctl/plugins"
)

const (
	// receiptTag starts a receipt, which goes on with the sink's path. A sink that appends has lower ones.
	receiptTag = "\x80"
	// defaultBufferBytes is for a run that states no bound.
	defaultBufferBytes = 256 << 20

	newPath = "set the sink's path to a new folder, which gets the rows from here on"
	rebuild = "move the folder away, if it is there, and run `tridentctl state reset` to read all input and write all rows again; " +
		"rows from input that is gone are then only in the old folder"
)

func encodeReceipt(path string) []byte { return []byte(receiptTag + path) }

// refuse explains why nothing is written, and what the user can do.
func refuse(at Destination, problem string, ways ...string) error {
	return fmt.Errorf("%s %s. Either:\n  - %s", at, problem, strings.Join(ways, "\n  - "))
}

// inventory is what a destination's hidden folder holds.
type inventory struct {
	marked    uint64
	hasMarker bool
	segments  []uint64          // those after the marker, in order
	staged    map[string]uint64 // the delivery of each such file
	obsolete  []string
	// strangers are the sinks with the same name and another store.
	strangers map[owner]bool
}

func takeInventory(ctx context.Context, at Destination, o owner) (inventory, error) {
	found, own := inventory{staged: map[string]uint64{}, strangers: map[owner]bool{}}, map[string]hiddenFile{}
	for name, err := range at.List(ctx, hiddenFolder) {
		if err != nil {
			return found, err
		}
		switch f, isKnown := parseHiddenName(name); {
		case !isKnown || f.sink != o.sink:
		case f.owner != o:
			found.strangers[f.owner] = true
		default:
			if own[name] = f; f.kind == markerKind {
				found.marked, found.hasMarker = max(found.marked, f.delivery), true
			}
		}
	}
	for name, f := range own {
		switch {
		case f.kind == segmentKind && f.delivery > found.marked:
			found.segments = append(found.segments, f.delivery)
		case f.kind == stagedKind:
			found.staged[name] = f.delivery
		case f.kind != markerKind || f.delivery < found.marked:
			found.obsolete = append(found.obsolete, name)
		}
	}
	slices.Sort(found.segments)
	slices.Sort(found.obsolete)
	return found, nil
}

// last returns the last delivery that is there with none missing before it.
func (i inventory) last() uint64 {
	last := i.marked
	for _, delivery := range i.segments {
		if delivery == last+1 {
			last++
		}
	}
	return last
}

// Open implements plugins.StreamSink. It finishes the parts that a crash left open.
func (s *Sink) Open(ctx context.Context, env plugins.SinkEnv) (plugins.SinkWriter, error) {
	w := &writer{Sink: s, to: s.locate(s.path), owner: newOwner(env.Name, env.StoreID), bufferBytes: cmp.Or(env.BufferBytes, defaultBufferBytes)}
	found, err := takeInventory(ctx, w.to, w.owner)
	if err != nil {
		return nil, err
	}
	if env.Confirm != nil {
		w.confirm, w.lastOwed = env.Confirm, env.Delivered+uint64(len(env.Owed))
		if err := w.confirm(); err != nil { // or the segments that were found may be a successor's
			return nil, err
		}
	}
	if err := w.check(ctx, env, found); err != nil {
		return nil, err
	}
	scratch, err := w.to.Scratch()
	if err != nil {
		return nil, err
	}
	w.parts = newPartSet(scratch)
	if err := w.recover(ctx, env, found); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// check refuses a folder in which rows would be missing or repeated.
func (w *writer) check(ctx context.Context, env plugins.SinkEnv, found inventory) error {
	last := found.last()
	earlierPath, wasFolder := strings.CutPrefix(string(env.Receipt), receiptTag)
	switch {
	case last > env.Delivered+uint64(len(env.Owed)):
		return refuse(w.to, "holds rows that this state has not written yet, as when the state is from a backup", newPath, rebuild)
	case last < env.Delivered && env.Buffered && wasFolder && earlierPath != w.path:
		return errLeftUnfinished(w.locate(earlierPath))
	case last < env.Delivered && env.Buffered, last != found.marked+uint64(len(found.segments)), last < env.Delivered && len(found.segments) > 0:
		return w.errLacksRows(env.Delivered)
	}
	if wasFolder && earlierPath != w.path && last <= env.Delivered && len(env.Owed) > 0 {
		earlier, err := takeInventory(ctx, w.locate(earlierPath), w.owner)
		if err != nil {
			return err
		}
		if earlier.last() > env.Delivered {
			return errLeftUnfinished(w.locate(earlierPath))
		}
	}
	for _, d := range slices.Backward(env.Owed) { // so that one marker can pass over all that is missing
		if d.Number > last {
			if _, err := w.checkedBlocks(ctx, d); err != nil {
				return err
			}
		}
	}
	if found.hasMarker {
		return nil
	}
	return w.checkStrangers(ctx, found)
}

func (w *writer) errLacksRows(upTo uint64) error {
	return refuse(w.to, "lacks committed rows that the last run left in "+hiddenFolder+" there",
		"put the folder back as it was, or set the sink's path to where it is now", rebuild,
		"to go on without those rows, create the empty file "+w.to.String()+w.owner.hiddenName(upTo, markerKind))
}

func errLeftUnfinished(at Destination) error {
	return fmt.Errorf("the last run stopped while writing to %s; run once with that path before changing it", at)
}

// checkedBlocks returns those that an earlier run left of a delivery, if this sink gives them the same meaning.
func (w *writer) checkedBlocks(ctx context.Context, d plugins.Delivery) ([][]byte, error) {
	payload, err := w.blocksOf(ctx, d)
	if err != nil {
		return nil, err
	}
	changed := errors.New("the last run stopped before all its rows were written, and the sink's path, format, fields, partition_by " +
		"or compression has changed since; run once as it was before changing it")
	err = eachBlock(payload, func(b block) error {
		if b.layout != w.layout {
			return changed
		}
		return nil
	})
	if err != nil {
		return nil, changed
	}
	return payload, nil
}

// checkStrangers refuses to write beside parts that this sink wrote under another store.
func (w *writer) checkStrangers(ctx context.Context, found inventory) error {
	if len(found.strangers) == 0 {
		return nil
	}
	for name, err := range w.to.List(ctx, "") {
		if err != nil {
			return err
		}
		for stranger := range found.strangers {
			if base := path.Base(name); strings.HasPrefix(base, "part-") && strings.Contains(base, stranger.String()) {
				return refuse(w.to, "already holds parts that this sink wrote with another state, as after `state reset` or an --ephemeral run",
					"move the folder away, and keep it if its rows came from input that is gone", "set the sink's path to a new folder",
					"to add to those rows, though they may then be there twice, give the sink another name without `was`")
			}
		}
	}
	return nil
}

func (w *writer) recover(ctx context.Context, env plugins.SinkEnv, found inventory) error {
	w.marked, w.last, w.obsolete = found.marked, found.last(), found.obsolete
	w.staged = found.staged
	w.retireStaged(func(delivery uint64) bool { return delivery > env.Delivered+uint64(len(env.Owed)) })
	if w.last < env.Delivered || !found.hasMarker && len(found.segments) == 0 {
		// The folder is new to this store, or has been away.
		w.marked, w.last = env.Delivered, env.Delivered
		if found.hasMarker {
			w.obsolete = append(w.obsolete, w.owner.hiddenName(found.marked, markerKind))
		}
		if err := w.mark(ctx); err != nil {
			return err
		}
	}
	for _, delivery := range found.segments {
		s, err := readSegment(ctx, w.to, w.owner.hiddenName(delivery, segmentKind), delivery)
		if err != nil {
			return err
		}
		if s.payload, err = w.checkedBlocks(ctx, plugins.Delivery{Number: delivery, Payload: s.payload}); err != nil {
			return err
		}
		if err := w.parts.add(s); err != nil {
			return err
		}
		if delivery <= env.Delivered {
			w.parts.finished = nil // They were written before the delivery was acknowledged.
		}
	}
	w.parts.finishAll()
	for _, p := range w.parts.finished {
		p.mayExist = true
	}
	return w.Flush(ctx)
}
