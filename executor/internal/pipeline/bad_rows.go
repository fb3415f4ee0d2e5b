package pipeline

import "strings"

// RecentBadRows is how many bad rows are kept for people to look at, of a batch and of a run.
const RecentBadRows = 20

// mostShownBytes bounds each text of a BadRow, since a record may take many megabytes.
const mostShownBytes = 1000

// BadRow describes a row that on_error dealt with, in the words of its dead letter.
type BadRow struct{ Where, Cause, Record string }

// NewBadRow copies the start of each text.
func NewBadRow(where, cause, record string) BadRow {
	return BadRow{shortened(where), shortened(cause), shortened(record)}
}

func shortened(text string) string {
	if len(text) > mostShownBytes {
		return strings.ToValidUTF8(text[:mostShownBytes], "") + "…"
	}
	return strings.Clone(text)
}

// BadRows returns the first few of the rows that on_error dealt with in this batch.
func (r *Run) BadRows() (rows []BadRow) {
	for _, own := range r.rejects.rows.Values {
		rows = append(rows, *own...)
	}
	return rows[:min(len(rows), RecentBadRows)]
}
