package text

import (
	"bytes"

	"tridentctl/plugins"
)

// Syntax finds where the records of one stream start and end. Embed Lines, and replace
// what differs. Review may be called from any goroutine, and the rest from one.
type Syntax interface {
	// Begin returns the size of what comes before the first record, such as a header, and
	// whether the records' start is known. It is called before each frame.
	Begin(unread plugins.Unread) (size int, known bool, err error)
	// FindEnd looks at no more than most bytes for the end of the record that starts text.
	// It returns the record's length so far, and where the next one starts, or 0 if that
	// is not known. It can be called again with the same scan when the text has grown.
	FindEnd(scan *Scan, text []byte, most int, ended bool) (end, next int)
	// Check examines a record that FindEnd found, or the start of one that is too long. It
	// may find that only the first line is the record, or that the stream cannot be read.
	Check(record []byte, isTooLong bool) (isFirstLineOnly bool, err error)
	// WholeRecords returns the size of the records that text starts with, up to the first
	// that Check objects to. It agrees with FindEnd, but is much faster.
	WholeRecords(text []byte, ended bool) int
	// IsBlank reports whether a record gives neither a tuple nor an error.
	IsBlank(record []byte) bool
	// Review has the last word on a bad record. It returns the cause to report, nil to drop
	// the record silently, or an error that stops the stream.
	Review(record []byte, cause error) (reviewed, stop error)
	// State returns what Begin has learnt, to be stored. Its first byte is not 0.
	State() []byte
}

// Scan is how far the search for the end of a record has come.
type Scan struct {
	At int
	// State is the syntax's own, and 0 at the start of a record. It is stored.
	State uint8
	// IsRest is set if the text starts in the middle of the record.
	IsRest bool
}

// LineError is an error of Begin that was found at a line, counted from 1 in the text given.
type LineError struct {
	Line  int
	Cause error
}

func (e LineError) Error() string { return e.Cause.Error() }

// Lines is the syntax in which each line that is not blank is a record.
type Lines struct{}

// Begin finds nothing before the first record.
func (Lines) Begin(plugins.Unread) (size int, known bool, err error) { return 0, true, nil }

// FindEnd finds the next line end.
func (Lines) FindEnd(scan *Scan, text []byte, most int, ended bool) (end, next int) {
	for most = min(most, len(text)); scan.At < most; scan.At++ {
		if IsLineEnd(text[scan.At]) {
			return scan.At, AfterLineEnd(text, scan.At, ended)
		}
	}
	if ended && scan.At == len(text) {
		return scan.At, scan.At
	}
	return scan.At, 0
}

// Check has no objection.
func (Lines) Check([]byte, bool) (isFirstLineOnly bool, err error) { return false, nil }

// WholeRecords returns the size of the whole lines.
func (Lines) WholeRecords(text []byte, ended bool) int {
	if ended {
		return len(text)
	}
	return bytes.LastIndexAny(text, "\r\n") + 1
}

// IsBlank reports whether a line has only padding.
func (Lines) IsBlank(record []byte) bool { return IsBlank(record) }

// Review changes nothing.
func (Lines) Review(_ []byte, cause error) (reviewed, stop error) { return cause, nil }

// State returns nothing.
func (Lines) State() []byte { return nil }
