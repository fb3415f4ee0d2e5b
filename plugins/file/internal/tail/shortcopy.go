package tail

import (
	"bytes"
	"math"

	"github.com/zeebo/xxh3"

	"tridentctl/plugins/file/internal/identity"
)

// Lines written between copytruncate's copy and its truncation are in no file
// afterwards, but a following spout may have read them. The position then lies
// past the end of the copy, which must not be taken for a new file.

// recentBytes is how much of a followed file's text is remembered to recognise such a copy.
const recentBytes = 128 << 10

// recentText is the last text read of a partition.
type recentText struct {
	end  int64
	text []byte
}

func (r *recentText) add(offset int64, b []byte) {
	if offset != r.end || len(b) >= recentBytes {
		r.text = r.text[:0]
	} else if len(r.text) >= 2*recentBytes {
		r.text = append(r.text[:0], identity.LastBytes(r.text, recentBytes)...)
	}
	r.text, r.end = append(r.text, identity.LastBytes(b, recentBytes)...), offset+int64(len(b))
}

// compare reports whether the text before end is remembered, and if so whether it is window.
func (r *recentText) compare(end int64, window []byte) (known, equal bool) {
	stop := int64(len(r.text)) - (r.end - end)
	if end > r.end || stop < int64(len(window)) {
		return false, false
	}
	return true, bytes.HasSuffix(r.text[:stop], window)
}

func (s *source) matchShortCopies(unmatched []*partition) error {
	var candidates []*file
	for _, part := range unmatched {
		truncated := s.wasTruncated(part)
		if !truncated && part.recent.text == nil || part.file != nil && !part.atEnd() {
			continue
		}
		if candidates == nil {
			candidates = s.candidates()
		}
		for _, f := range candidates {
			// A copy was last written before the lines that it lacks.
			if !f.isNew() || f.Name == part.at.Name || f.stamp.Modified > part.at.Stamp.Modified || !truncated && !f.isArchive() {
				continue
			}
			end, err := s.shortCopyEnd(part, f, truncated)
			if err := s.tolerateCutShort(f, err); err != nil {
				return err
			}
			if end != nil {
				s.attach(part, f)
				part.shortEnd = end
				break
			}
		}
	}
	return nil
}

// shortCopyEnd returns the end of f if all of f has been read as part of part, or else nil.
func (s *source) shortCopyEnd(part *partition, f *file, truncated bool) (*identity.Fingerprint, error) {
	head, err := s.head(f)
	if err != nil || len(head) == 0 || len(head) == identity.WindowBytes && !part.at.Fingerprint.StartsLike(head) {
		return nil, err
	}
	tail, end, err := s.window(f, math.MaxInt64)
	if err != nil || end >= part.at.Fingerprint.Offset {
		return nil, err
	}
	// With nothing remembered, as after a kill, a whole first window has to do.
	if known, equal := part.recent.compare(end, tail); equal || !known && truncated && len(head) == identity.WindowBytes {
		return &identity.Fingerprint{Offset: end, Head: xxh3.Hash(head), Tail: xxh3.Hash(tail)}, nil
	}
	return nil, nil
}
