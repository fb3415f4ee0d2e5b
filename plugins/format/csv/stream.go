package csv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"tridentctl/plugins"
	"tridentctl/plugins/format/text"
)

// stream is the text.Syntax of one input.
type stream struct {
	options    *options
	table      *table // nil until the header has been read
	searches   []headerSearch
	ofMessages bool
}

// hasCommentsFlag is added to the stored delimiter, which is ASCII.
const hasCommentsFlag = 0x80

// State is stored as:
//
//	1 byte   the delimiter, plus hasCommentsFlag if a line above the header starts with #
//	the headings, each as uvarint(length), then the bytes
func (r *stream) State() []byte {
	if r.table == nil {
		return nil
	}
	state := []byte{r.table.delimiter}
	if r.table.hasComments {
		state[0] |= hasCommentsFlag
	}
	for _, heading := range r.table.headings {
		state = append(binary.AppendUvarint(state, uint64(len(heading))), heading...)
	}
	return state
}

func (o *options) resumeStream(name string, state []byte) (text.Syntax, error) {
	r := &stream{options: o.forFile(name)}
	if len(state) == 0 {
		return r, nil
	}
	var headings []string
	for rest := state[1:]; len(rest) > 0; {
		length, size := binary.Uvarint(rest)
		if size <= 0 || length > uint64(len(rest)-size) {
			return nil, plugins.ErrBadFramerState
		}
		headings, rest = append(headings, string(rest[size:][:length])), rest[size:][length:]
	}
	return r, r.begin(state[0]&^hasCommentsFlag, headings, state[0]&hasCommentsFlag != 0)
}

// begin starts reading a table that has these headings.
func (r *stream) begin(delimiter byte, headings []string, hasComments bool) error {
	t, err := r.options.newTable(delimiter, headings)
	if err == nil {
		t.hasComments = hasComments
		r.table, r.searches = t, nil
	}
	return err
}

func (r *stream) Begin(unread plugins.Unread) (size int, known bool, err error) {
	if r.table == nil {
		size, err = r.findHeader(unread)
	}
	return size, r.table != nil, err
}

func (r *stream) FindEnd(scan *text.Scan, data []byte, most int, ended bool) (end, next int) {
	scanner := recordScanner{dialect: r.table.dialect, at: scan.At, state: cellState(scan.State), isRest: scan.IsRest}
	end, next = scanner.find(data, most, ended)
	scan.At, scan.State = scanner.at, uint8(scanner.state)
	return end, next
}

func (r *stream) Check(record []byte, isTooLong bool) (isFirstLineOnly bool, err error) {
	verdict := r.table.judgeQuotes(record, isTooLong)
	if verdict == quotesInDoubt {
		return false, quotesInDoubtError(record)
	}
	return verdict == quoteUnclosed, nil
}

func (r *stream) WholeRecords(data []byte, ended bool) int { return r.table.wholeRecords(data, ended) }

func (r *stream) IsBlank(record []byte) bool { return r.table.isBlank(record) }

// Review excuses a repeated header, and deals with lines that may be comments.
func (r *stream) Review(record []byte, cause error) (reviewed, stop error) {
	switch repeated, err := r.table.repeats(record); {
	case repeated || err != nil || cause == nil:
		return nil, err
	case errors.Is(cause, errMaybeComment):
		return nil, cause
	case !r.ofMessages && !r.options.isCommentSet && bytes.HasPrefix(record, []byte("#")):
		return fmt.Errorf("%w; if the line is a comment, set comment: '#'", cause), nil
	default:
		return cause, nil
	}
}
