package format

import (
	"bytes"
	"errors"
)

// binaryKinds gives advice by a file's first bytes.
var binaryKinds = map[string]string{
	"PK\x03\x04":       "it is a zip archive or a spreadsheet; unpack it, or save it as CSV",
	"\xd0\xcf\x11\xe0": "it is a spreadsheet; save it as CSV",
	"PAR1\x15":         "it is Parquet; export it as CSV or JSON lines",
	"\x1f\x8b":         "it is compressed with gzip; unpack it, or give a file whose name ends in .gz",
	"\x28\xb5\x2f\xfd": "it is compressed with Zstandard; unpack it, or give a file whose name ends in .zst",
}

// NotText returns an error that names the kind of a stream, if it starts like a well-known binary one.
func NotText(start []byte) error {
	for magic, advice := range binaryKinds {
		if bytes.HasPrefix(start, []byte(magic)) {
			return errors.New(advice)
		}
	}
	return nil
}
