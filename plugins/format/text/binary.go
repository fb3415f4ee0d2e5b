package text

import (
	"bytes"
	"errors"
)

// binaryKinds gives advice by a file's first bytes.
var binaryKinds = map[string]string{
	"PK\x03\x04":       "it is a zip archive or a spreadsheet; unpack it, or save it as CSV",
	"\xd0\xcf\x11\xe0": "it is a spreadsheet; save it as CSV",
	"PAR1\x15":         "it is Parquet; set `format: parquet`",
	"Obj\x01":          "it is Avro; set format: avro",
	"7z\xbc\xaf":       "it is a 7-Zip archive; unpack it",
	"\x04\x22\x4d\x18": "it is compressed with LZ4; unpack it",
	"\xfd7zXZ":         "it is compressed with xz; unpack it, or give a file whose name ends in .xz",
	"BZh91AY&SY":       "it is compressed with bzip2; unpack it, or give a file whose name ends in .bz2",
	"\x1f\x8b":         "it is compressed with gzip; unpack it, or give a file whose name ends in .gz",
	"\x28\xb5\x2f\xfd": "it is compressed with Zstandard; unpack it, or give a file whose name ends in .zst",
}

// CheckNotBinary returns an error that names the kind of a stream, if it starts like a well-known binary one.
func CheckNotBinary(start []byte) error {
	for magic, advice := range binaryKinds {
		if bytes.HasPrefix(start, []byte(magic)) {
			return errors.New(advice)
		}
	}
	return nil
}
