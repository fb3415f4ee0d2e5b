package file

import (
	"bytes"
	"math"

	"github.com/zeebo/xxh3"
)

// Lines written between copytruncate's copy and its truncation are in no file
// afterwards, but a following spout may have read them. The position then lies
// past the end of the copy, which must not be taken for a new file.

// recentBytes is how much of a followed file's text is remembered to recognise such a copy.
const recentBytes = 128 << 10

// recentText is the last text read of a track.
type recentText struct {
	end  int64
	text []byte
}

func (r *recentText) add(offset int64, b []byte) {
	if offset != r.end || len(b) >= recentBytes {
		r.text = r.text[:0]
	} else if len(r.text) >= 2*recentBytes {
		r.text = append(r.text[:0], lastBytes(r.text, recentBytes)...)
	}
	r.text, r.end = append(r.text, lastBytes(b, recentBytes)...), offset+int64(len(b))
}

// compare reports whether the text before end is remembered, and if so whether it is window.
func (r *recentText) compare(end int64, window []byte) (known, equal bool) {
	stop := int64(len(r.text)) - (r.end - end)
	if end > r.end || stop < int64(len(window)) {
		return false, false
	}
	return true, bytes.HasSuffix(r.text[:stop], window)
}

func (s *source) matchShortCopies(seekers []*track) error {
	var candidates []*file
	for _, t := range seekers {
		truncated := s.wasTruncated(t)
		if !truncated && t.recent.text == nil || t.file != nil && !t.atEnd() {
			continue
		}
		if candidates == nil {
			candidates = s.heirs()
		}
		for _, f := range candidates {
			// A copy was last written before the lines that it lacks.
			if !f.isNew() || f.name == t.at.name || f.stamp.modified > t.at.stamp.modified || !truncated && !f.isArchive() {
				continue
			}
			end, err := s.shortCopyEnd(t, f, truncated)
			if err := s.excuse(f, err); err != nil {
				return err
			}
			if end != nil {
				s.attach(t, f)
				t.clipped = end
				break
			}
		}
	}
	return nil
}

// shortCopyEnd returns the end of f if all of f has been read as part of t, or else nil.
func (s *source) shortCopyEnd(t *track, f *file, truncated bool) (*mark, error) {
	head, err := s.head(f)
	if err != nil || len(head) == 0 || len(head) == windowBytes && !t.at.mark.startsLike(head) {
		return nil, err
	}
	tail, end, err := s.window(f, math.MaxInt64)
	if err != nil || end >= t.at.mark.offset {
		return nil, err
	}
	// With nothing remembered, as after a kill, a whole first window has to do.
	if known, equal := t.recent.compare(end, tail); equal || !known && truncated && len(head) == windowBytes {
		return &mark{offset: end, head: xxh3.Hash(head), tail: xxh3.Hash(tail)}, nil
	}
	return nil, nil
}
