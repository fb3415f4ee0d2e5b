package flink

import (
	"bufio"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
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

// Files returns the files in a folder that match a glob. Without a glob, the first path is the file's own.
type Files func(path, glob string) ([]File, error)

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

// files makes a file of each header.
func (h Headers) files(path, glob string) (files []File, err error) {
	lines, err := h(path, glob)
	for _, name := range slices.Sorted(maps.Keys(lines)) {
		content := strings.NewReader(lines[name])
		files = append(files, File{Path: compression.Trim(name), Read: func(use func(*io.SectionReader) error) error {
			return use(io.NewSectionReader(content, 0, content.Size()))
		}})
	}
	return files, err
}
