package sstable

import (
	"hash/crc32"

	"tridentctl/executor/internal/store/corrupt"
)

// An attachment starts with its own length, so that Verify can find the next.
const attachmentHeaderSize = 4

// Attachment is the place of some bytes that belong to a run but are not in its index. A block
// can refer to it, so a large value need not be read with its neighbours.
type Attachment struct{ Offset, Length int64 }

// Attach stores data with the run.
func (w *Writer) Attach(data []byte) (Attachment, error) {
	if w.draft != nil { // which has no places
		return Attachment{}, w.draft.spoil()
	}
	if len(data) > maxBlockBytes {
		return Attachment{}, tooLarge(data)
	}
	w.scratch = append(le.AppendUint32(w.scratch[:0], uint32(len(data))), data...)
	e, err := w.builder.put(w.scratch)
	return Attachment{e.offset, int64(len(data))}, err
}

func (a Attachment) extent() extent {
	return extent{a.Offset, attachmentHeaderSize + a.Length + crc32.Size}
}

// KeepAttachments lets the run's attachments be read for as long as anything refers to the run,
// even once its file is closed. It is called while the file is open.
func (r *Run) KeepAttachments() { r.file.outlivesClose.Store(true) }

// ReadAttachment returns the data of an attachment. It reuses the memory of buffer.
func (r *Run) ReadAttachment(buffer *[]byte, a Attachment) (data []byte, err error) {
	if a.Offset < r.start() || a.Length < 0 || a.Length > r.Bytes || a.Offset > r.index.offset-a.extent().length {
		return nil, corrupt.At(r.file.path, r.start(), "a run refers to bytes outside it")
	}
	*buffer, err = r.file.read(*buffer, a.extent())
	if err != nil {
		return nil, err
	}
	data, err = r.file.check(*buffer, a.Offset, "a block")
	if err != nil {
		return nil, err
	}
	return data[attachmentHeaderSize:], nil
}

func (r *Run) start() int64 { return r.index.end() - r.Bytes }

// verifyAttachments checks whatever lies between the run's blocks and indexes.
func (r *Run) verifyAttachments() error {
	pages, err := r.file.loadIndex(r.index, false)
	if err != nil {
		return err
	}
	var indexed []extent
	at := r.start()
	for p := range pages.len() {
		page, err := r.file.loadIndex(pages.extent(p), false)
		if err != nil {
			return err
		}
		indexed = indexed[:0]
		for i := range page.len() {
			indexed = append(indexed, page.extent(i))
		}
		for _, e := range append(indexed, pages.extent(p)) {
			if err := r.verifyGap(at, e.offset); err != nil {
				return err
			}
			at = e.end()
		}
	}
	return r.verifyGap(at, r.index.offset)
}

func (r *Run) verifyGap(from, to int64) (err error) {
	var buffer []byte
	for from < to {
		buffer, err = r.file.read(buffer, extent{from, attachmentHeaderSize})
		if err != nil {
			return err
		}
		a := Attachment{from, int64(le.Uint32(buffer))}
		if a.extent().end() > to {
			return corrupt.At(r.file.path, from, "the length of a block is damaged")
		}
		if _, err := r.ReadAttachment(&buffer, a); err != nil {
			return err
		}
		from = a.extent().end()
	}
	return nil
}
