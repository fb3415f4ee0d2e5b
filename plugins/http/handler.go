package http

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"tridentctl/plugins"
	"tridentctl/plugins/format"
	"tridentctl/plugins/tuple"
)

func (s *source) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if refused := s.ingest(w, r); refused != nil {
		refused.write(w)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

// ingest returns nil once the request's records are durable.
func (s *source) ingest(w http.ResponseWriter, r *http.Request) *refusal {
	if refused := s.checkHeaders(r); refused != nil {
		return refused
	}
	held := &reservation{memory: s.memory}
	outcome, refused := s.queue(w, r, held)
	if outcome == nil {
		held.release()
		return refused
	}
	select {
	case err := <-outcome:
		if err != nil {
			return notCommitted(err)
		}
		return nil
	case <-r.Context().Done():
		return abandoned
	}
}

// checkHeaders refuses what can be refused without reading the body.
func (s *source) checkHeaders(r *http.Request) *refusal {
	switch encoding := r.Header.Get("Content-Encoding"); {
	case r.Method != http.MethodPost:
		return wrongMethod
	case s.stopped.Load():
		return stopping
	case r.ContentLength > s.spout.bodyBytes:
		return tooLarge(s.spout.bodyBytes)
	case encoding != "" && encoding != "identity":
		return compressed
	default:
		return nil
	}
}

// queue puts the body in the inbox, and returns where its outcome will arrive, at which
// point the reservation is released. The channel is nil if the body is refused or empty.
func (s *source) queue(w http.ResponseWriter, r *http.Request, held *reservation) (<-chan error, *refusal) {
	body, refused := readBody(w, r, s.spout.bodyBytes, held)
	if body = s.spout.Unfold(body); len(body) == 0 {
		return nil, refused
	}
	pieces, err := s.split(body)
	if err != nil {
		releaseAll(pieces)
		return nil, badBody(err)
	}
	outcome := make(chan error, 1)
	done := func(err error) {
		held.release()
		outcome <- err
	}
	if s.inbox.Offer(plugins.Message{Pieces: pieces, Done: done}) {
		return outcome, nil
	}
	releaseAll(pieces)
	if s.stopped.Load() {
		return nil, stopping
	}
	return nil, full
}

// split turns a body into pieces. Whatever in it would stop the run is
// found here, so that it costs only its sender. After an error the pieces so far
// are returned too.
func (s *source) split(body []byte) (pieces []plugins.Piece, err error) {
	origin := format.Origin{Name: "/ingest/" + s.env.Name, Needed: s.env.Needed, Stored: true, Log: s.env.Log}
	reader := s.spout.NewWholeReader(io.NewSectionReader(bytes.NewReader(body), 0, int64(len(body))), origin)
	defer reader.Close()
	for err == nil {
		var piece *format.Piece
		if piece, err = reader.Next(plugins.Limit{}, true); errors.Is(err, io.EOF) {
			return pieces, nil
		} else if err != nil {
			break
		}
		pieces = append(pieces, piece)
		err = piece.Decode(dryRun{s.env.SkipsBadRecords})
	}
	return pieces, err
}

func releaseAll(pieces []plugins.Piece) {
	for _, piece := range pieces {
		piece.Release()
	}
}

// dryRun discards what is decoded, and ends at the first bad record unless those are skipped.
type dryRun struct{ skips bool }

func (dryRun) Emit(*tuple.Chunk) error            { return nil }
func (dryRun) EmitChanges(*plugins.Changes) error { return nil }

func (d dryRun) Reject(bad *plugins.BadRecord) error {
	if d.skips {
		return nil
	}
	return bad
}
