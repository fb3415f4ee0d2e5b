package sstable

import "errors"

var errNeedsFile = errors.New("the run cannot be drafted in memory")

// Draft holds a run in memory, so that several can be made at once and then added to a file in turn.
type Draft struct {
	run    Run // for its note and whether it is a base
	blocks []draftBlock
	keys   []uint64
	data   []byte

	room   int64
	spoilt bool
}

type draftBlock struct {
	first, last   uint64
	entries, size int
	isRange       bool
}

// Make replaces the draft with what write gives. It reports false, and no error, if that has an
// attachment or is over a size. The run must then be written straight to a file.
func (d *Draft) Make(mostBytes int64, write func(*Writer) error) (made bool, err error) {
	*d = Draft{blocks: d.blocks[:0], keys: d.keys[:0], data: d.data[:0], room: mostBytes}
	err = write(&Writer{run: &d.run, draft: d})
	if d.spoilt {
		return false, nil
	}
	return err == nil, err
}

func (d *Draft) add(block draftBlock, keys []uint64, data []byte) error {
	d.room -= int64(len(data))
	if d.room < 0 {
		return d.spoil()
	}
	block.size = len(data)
	d.blocks, d.keys, d.data = append(d.blocks, block), append(d.keys, keys...), append(d.data, data...)
	return nil
}

func (d *Draft) spoil() error {
	d.spoilt = true
	return errNeedsFile
}

// Write gives the run to a writer.
func (d *Draft) Write(out *Writer) (err error) {
	out.run.Note, out.run.Base = d.run.Note, d.run.Base
	keys, data := d.keys, d.data
	for _, b := range d.blocks {
		if b.isRange {
			err = out.AddRange(b.first, b.last, b.entries, data[:b.size])
		} else {
			err = out.Add(keys[:b.entries], data[:b.size])
			keys = keys[b.entries:]
		}
		if err != nil {
			return err
		}
		data = data[b.size:]
	}
	return nil
}
