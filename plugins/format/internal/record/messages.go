package record

import (
	"encoding/base64"
	"fmt"

	"tridentctl/plugins"
)

// keptBytes is how much of a message that is too long its dead letter holds.
const keptBytes = 1024

// ReadMessage sets the current row from a message. A cause makes the message a bad record,
// and an error ends the decoding.
type ReadMessage func(rows *Rows, value []byte) (cause, err error)

// DecodeMessages is a plugins.MessageDecoder's Decode. A dead letter holds its message in base64.
func (l *Layout) DecodeMessages(messages plugins.Messages, needed []bool, out plugins.Collector, read ReadMessage) error {
	rows := l.Open(messages, needed, out)
	var value []byte
	show := func() string { return base64.StdEncoding.EncodeToString(value) }
	for i, v := range messages.Values() {
		var cause, err error
		switch value = v; {
		case value == nil:
			err = rows.Null(i)
		case len(value) > l.RecordBytes:
			value, cause = value[:min(len(value), keptBytes)], fmt.Errorf("the record is longer than max_record_bytes (%d)", l.RecordBytes)
		default:
			if cause, err = read(rows, value); cause == nil && err == nil {
				err = rows.End(i, show)
			}
		}
		if cause != nil {
			err = rows.Reject(i, cause, show())
		}
		if err != nil {
			return err
		}
	}
	return rows.Close()
}
