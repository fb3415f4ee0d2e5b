package replica

import (
	"slices"

	"golang.org/x/sync/errgroup"
)

// A piece that one head leaves out is in no later head, unless it was uploaded ahead in the
// same epoch. So even a run that has been replaced deletes nothing that its successor needs.

func namesIn(files map[string][]piece) map[string]bool {
	names := map[string]bool{}
	for _, pieces := range files {
		for _, p := range pieces {
			names[p.name()] = true
		}
	}
	return names
}

// discard queues the pieces that a new head has made useless.
func (s *pieceSet) discard(before, after map[string][]piece) {
	s.mu.Lock()
	defer s.mu.Unlock()
	candidates := s.released
	for key, pieces := range before {
		if kept := after[key]; len(kept) < len(pieces) || !slices.Equal(kept[:len(pieces)], pieces) {
			candidates = append(candidates, pieces...)
			delete(s.ahead, key)
		}
	}
	if len(candidates) == 0 {
		return
	}
	listed := namesIn(after)
	s.released = nil
	s.garbage = append(s.garbage, slices.DeleteFunc(candidates, func(p piece) bool { return listed[p.name()] })...)
	s.hasGarbage.Raise()
}

func (s *pieceSet) takeGarbage() (garbage []piece) {
	s.mu.Lock()
	defer s.mu.Unlock()
	garbage, s.garbage = s.garbage, nil
	return garbage
}

// collectGarbage deletes what earlier runs left behind, and then what this one discards.
// What it fails to delete is left for the next sweep.
func (w *Writer) collectGarbage() {
	err := w.sweep(w.pieces.epoch - 1)
	for warned := false; ; err = w.delete(w.pieces.takeGarbage()) {
		if err != nil && !warned {
			w.config.Supervisor.Log.Warn("unused pieces of the replica could not be deleted; that is tried again when the run ends", "error", err.Error())
		}
		warned = err != nil
		select {
		case <-w.pieces.hasGarbage:
		case <-w.upkeep.Done():
			return
		}
	}
}

// sweep deletes the pieces, up to an epoch, that the head does not list.
func (w *Writer) sweep(epoch uint64) error {
	if epoch == 0 {
		return nil
	}
	listed := namesIn(w.current().Files)
	var garbage []piece
	for name, err := range w.objects.listPieces(w.requests) {
		if err != nil {
			return err
		}
		if p, isPiece := parsePieceName(name); isPiece && p.Epoch <= epoch && !listed[name] {
			garbage = append(garbage, p)
		}
	}
	return w.delete(garbage)
}

func (w *Writer) delete(garbage []piece) error {
	group, ctx := errgroup.WithContext(w.requests)
	group.SetLimit(transfers)
	for _, p := range garbage {
		group.Go(func() error { return w.objects.deletePiece(ctx, p.name()) })
	}
	return group.Wait()
}
