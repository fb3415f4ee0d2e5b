package record

import (
	"bufio"
	"errors"
	"io"
	"time"

	"tridentctl/plugins/file/compression"
)

// File is a file, or an object, that a job is to read.
type File struct {
	Path     string
	Modified time.Time
	// Read calls a function with its content.
	Read func(use func(content *io.SectionReader) error) error
}

// readText calls a function with a file's content, decompressed.
func (f File) readText(use func(text *bufio.Reader) error) error {
	const longestHeader = 1 << 20
	return f.Read(func(content *io.SectionReader) error {
		size := min(longestHeader, content.Size()+1)
		kind := compression.Of(f.Path)
		if kind == compression.None {
			return use(bufio.NewReaderSize(content, int(size)))
		}
		text, err := kind.Open(content)
		if err != nil {
			return err
		}
		return errors.Join(use(bufio.NewReaderSize(text, longestHeader)), text.Close())
	})
}
