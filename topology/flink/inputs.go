package flink

import (
	"io"
	"maps"
	"slices"
	"strings"

	"tridentctl/plugins/file/compression"
	"tridentctl/topology/flink/internal/connector"
	"tridentctl/topology/flink/internal/record"
)

// File is a file, or an object, that a job is to read.
type File = record.File

// Files returns the files in a folder that match a glob. Without a glob, the first path is the file's own.
type Files = connector.Files

// Schemas returns each version of a subject in the registry that a definition names.
type Schemas = connector.Schemas

// Headers returns, by its path, the first line of each file in a folder that matches a glob.
// Without a glob, the first path is the file's own.
type Headers func(path, glob string) (map[string]string, error)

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
