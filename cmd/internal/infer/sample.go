package infer

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tridentctl/plugins/file/compression"
	"tridentctl/plugins/format"
)

const sampleBytes = 8 << 20

// sample is the start of a file, in whole lines of UTF-8 that end in LF.
type sample struct {
	path      string
	text      []byte
	extension string // less that of compression
	encoding  string // "" if the spout needs no telling
	partial   bool
	// hasStrayBytes is set for UTF-8 with a few bytes that are not.
	hasStrayBytes bool
}

func (s *sample) isNamedTable() bool {
	return slices.Contains([]string{".csv", ".tsv", ".tab"}, s.extension)
}

// zerosBeforeLine are what logrotate's copytruncate can leave.
var zerosBeforeLine = lazily(`(?m)^\x00+`)

func newSample(path string, raw []byte, extension string) (_ *sample, err error) {
	if err := format.NotText(raw); err != nil {
		return nil, err
	}
	s := &sample{path: path, extension: extension, partial: len(raw) > sampleBytes}
	if s.text, err = s.decode(raw); err != nil {
		return nil, err
	}
	if bytes.Contains(s.text, []byte("\n\x00")) {
		s.text = zerosBeforeLine().ReplaceAll(s.text, nil)
	}
	if bytes.Count(s.text, []byte{0}) > 1+len(s.text)/1000 {
		return nil, errors.New("it is not text; give a CSV, TSV, JSON or log file")
	}
	s.text = bytes.ReplaceAll(bytes.ReplaceAll(s.text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	if end := bytes.LastIndexByte(s.text, '\n'); s.partial && end > 0 {
		s.text = s.text[:end+1]
	}
	return s, nil
}

func readStart(path string) (raw []byte, extension string, err error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, "", errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, "", errors.Unwrap(err)
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return nil, "", err
	}
	text, err := compression.Of(path).Open(io.NewSectionReader(file, 0, info.Size()))
	if err != nil {
		return nil, "", err
	}
	raw, err = io.ReadAll(io.LimitReader(afterZeros(text), sampleBytes+1))
	return raw, strings.ToLower(filepath.Ext(compression.Trim(path))), cmp.Or(err, text.Close())
}

// afterZeros skips the zero bytes that start a stream. A single one may be half a character of UTF-16.
func afterZeros(r io.Reader) io.Reader {
	buffered := bufio.NewReader(r)
	if start, _ := buffered.Peek(2); string(start) != "\x00\x00" {
		return buffered
	}
	for {
		next, err := buffered.Peek(buffered.Size()) // The next read meets an error again.
		zeros, _ := buffered.Discard(len(next) - len(bytes.TrimLeft(next, "\x00")))
		if err != nil || zeros < len(next) {
			return buffered
		}
	}
}

func (s *sample) decode(raw []byte) ([]byte, error) {
	whole := raw
	if s.partial {
		whole = raw[:bytes.LastIndexAny(raw, "\r\n")+1] // the cut may split a character
	}
	head := raw[:min(len(raw), 64)]
	switch wide := bytes.Count(head, []byte{0}) > len(head)/4; {
	case bytes.HasPrefix(raw, []byte("\xff\xfe")), bytes.HasPrefix(raw, []byte("\xfe\xff")):
	case bytes.HasPrefix(raw, []byte("\ufeff")):
		s.hasStrayBytes = !utf8.Valid(whole)
	case wide && bytes.IndexByte(head, 0)%2 == 1:
		s.encoding = "utf-16le"
	case wide:
		s.encoding = "utf-16be"
	case utf8.Valid(whole):
	case isMostlyUTF8(whole):
		s.hasStrayBytes = true
	default:
		s.encoding = "windows-1252"
	}
	fallback := transform.Transformer(transform.Nop)
	if found, err := htmlindex.Get(s.encoding); err == nil {
		fallback = found.NewDecoder()
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(fallback), raw)
	return text, err
}

// isMostlyUTF8 tells a few damaged bytes from another encoding, in which every accented letter would be one.
func isMostlyUTF8(text []byte) bool {
	balance := 0
	for _, r := range string(text) {
		if r == utf8.RuneError {
			balance--
		} else if r >= utf8.RuneSelf {
			balance++
		}
	}
	return balance > 0
}
