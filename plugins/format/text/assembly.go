package text

import (
	"cmp"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// Assembler is a Syntax whose records may have to be put together from the stream's text,
// as when they are wrapped or spread over lines.
type Assembler interface {
	Syntax
	// Assembles reports, once Begin knows the start, whether Assemble cuts this stream.
	// FindEnd, Check and WholeRecords are then not used.
	Assembles() bool
	// Assemble adds the records of the next frame to out, as plugins.Framer.Next would cut
	// it, and returns the frame's size. An error may be a LineError.
	Assemble(unread plugins.Unread, limit plugins.Limit, out *Assembly) (size int, err error)
}

// Assembly is the records of one frame, as a splitter is to read them.
type Assembly struct {
	// Text holds the records, each with a line feed after it. Append one, and then call Add.
	Text []byte
	// IsClosed is as in plugins.Frame.
	IsClosed bool

	ends    []uint32
	origins []origin // one for each end
	faults  []fault  // those found in assembling
}

// origin is where an assembled record came from.
type origin struct {
	offset int // in the frame
	stream uint8
	time   int64
	// lacksStart is set if the first line does not match `multiline`.
	lacksStart bool
}

// Add takes what was appended to Text as a record that starts at an offset in the frame.
func (a *Assembly) Add(offset int) { a.add(origin{offset: offset}, nil) }

// add is Add for a record that is bad if it has a cause.
func (a *Assembly) add(from origin, cause error) {
	start := uint32(0)
	if len(a.ends) > 0 {
		start = a.ends[len(a.ends)-1] + 1
	}
	a.ends, a.origins, a.Text = append(a.ends, uint32(len(a.Text))), append(a.origins, from), append(a.Text, '\n')
	if cause != nil {
		a.faults = append(a.faults, fault{tuple.Span{Start: start, End: uint32(len(a.Text))}, cause})
	}
}

// Len returns the number of records.
func (a *Assembly) Len() int { return len(a.ends) }

func (a *Assembly) originOf(record tuple.Span) origin {
	i, _ := slices.BinarySearch(a.ends, record.Start)
	return a.origins[i]
}

// split is Splitter.Split for records that may be bad already, which the splitter is not shown.
func (a *Assembly) split(d *Decoder, ends []uint32) {
	first, _ := slices.BinarySearchFunc(a.faults, d.Next, func(f fault, start uint32) int { return cmp.Compare(f.record.Start, start) })
	if first < len(a.faults) && a.faults[first].record.Start == d.Next {
		d.Refuse(d.NextRecord(ends[0]), a.faults[first].cause)
		return
	}
	d.splitter.Split(d, ends)
}

// chunks returns the ends of the records, in runs for split. A record that is bad already has a run to itself.
func (a *Assembly) chunks() (runs [][]uint32) {
	rest := a.ends
	for _, f := range a.faults {
		i, _ := slices.BinarySearch(rest, f.record.Start)
		runs = append(slices.AppendSeq(runs, slices.Chunk(rest[:i], tuple.ChunkRows)), rest[i:i+1])
		rest = rest[i+1:]
	}
	return slices.AppendSeq(runs, slices.Chunk(rest, tuple.ChunkRows))
}

// warnOfMissingStart tells once of a record with no first line, since a wrong `multiline`
// would otherwise turn a whole file into one record in silence.
func (d *Decoder) warnOfMissingStart() {
	i := slices.IndexFunc(d.assembly.origins, func(o origin) bool { return o.lacksStart })
	if i < 0 || d.Block.Log == nil {
		return
	}
	if wasTold := d.input.isMissingStartTold.Swap(true); !wasTold {
		d.Block.Log.Warn(d.where(tuple.Span{Start: d.assembly.ends[i]}) + ": this line does not match `multiline`, and belongs to no " +
			"line above it, so it makes one record with all the lines up to the next that matches")
	}
}

// patientBytes is the size from which an unfinished record on a pipe is not searched again after every read.
const patientBytes = 1 << 20

// assemble is Next for a stream that an Assembler cuts.
func (f *framer) assemble(a Assembler, unread plugins.Unread, limit plugins.Limit) (found extent, err error) {
	unread.Data, limit.Bytes = unread.Data[f.preamble:], max(1, limit.Bytes-f.preamble)
	if f.scan.At >= patientBytes && len(unread.Data) < f.scan.At+f.scan.At/8 && !unread.Drained {
		return found, nil
	}
	f.scan.At, found.assembly = len(unread.Data), &Assembly{}
	if found.size, err = a.Assemble(unread, limit, found.assembly); found.size == 0 {
		return extent{}, err
	}
	found.records, found.assembly.Text = found.assembly.Len(), slices.Grow(found.assembly.Text, 2*plugins.SpareBytes)
	return found, err
}
