// Package logfmt is the format of lines of key=value pairs.
package logfmt

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"tridentctl/plugins"
	"tridentctl/plugins/format/container"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/internal/jsontext"
	"tridentctl/plugins/format/text"
)

// Type is the format `logfmt`.
var Type = plugins.FormatType{
	Name:        "logfmt",
	Doc:         "Each line holds key=value pairs.",
	Extensions:  []string{".logfmt"},
	Envelopes:   []string{container.Envelope},
	ReadStream:  text.StreamCodec(text.ByLine(Parse)),
	ReadMessage: text.MessageCodec(text.ByLine(Parse)),
}

var (
	errOpenQuote = errors.New("a quoted value has no closing quote")
	errStray     = errors.New(`text follows a closing quote; a quote inside a quoted value is written \"`)

	flagValue = []byte("true")
)

// Parse is the text.LineParser of the format. A key alone has the value true.
func Parse(line []byte, found func(name, value []byte)) error {
	if text.HasColours(line) {
		line = text.AppendUncoloured(nil, line)
	}
	pairs, flags, err := walk(line, found, func([]byte, []byte) {})
	switch {
	case (err != nil || flags > 0 || bytes.HasPrefix(line, []byte{'{'})) && container.IsLine(line):
		return text.ErrWrapped
	case err != nil:
		return err
	case pairs == 0:
		return fmt.Errorf("the line %s has no key=value pair", field.Excerpt(line))
	case flags > 0:
		// The pairs are given again, so that a stray word does not replace the value of a key that is spelt like it.
		_, _, _ = walk(line, func([]byte, []byte) {}, found)
		_, _, _ = walk(line, found, func([]byte, []byte) {})
	}
	return nil
}

// walk visits the pairs of a line, and the keys that stand alone.
func walk(line []byte, pair, flag func(name, value []byte)) (pairs, flags int, err error) {
	for {
		for len(line) > 0 && line[0] <= ' ' {
			line = line[1:]
		}
		if len(line) == 0 {
			return pairs, flags, nil
		}
		var key, value []byte
		if key, line, err = cutWord(line, '='); err != nil {
			return 0, 0, err
		}
		if len(line) == 0 || line[0] != '=' {
			flag(key, flagValue)
			flags++
			continue
		}
		if value, line, err = cutWord(line[1:], ' '); err != nil {
			return 0, 0, fmt.Errorf("key %s: %w", field.Excerpt(key), err)
		}
		if len(key) > 0 {
			pair(key, value)
			pairs++
		}
	}
}

// cutWord takes a quoted text, or a plain one up to white space or stop.
func cutWord(line []byte, stop byte) (word, rest []byte, err error) {
	end := 0
	if len(line) == 0 || line[0] != '"' {
		for end < len(line) && line[end] > ' ' && line[end] != stop {
			end++
		}
		return line[:end], line[end:], nil
	}
	hasEscapes := false
	for end = 1; end < len(line) && line[end] != '"'; end++ {
		if line[end] == '\\' {
			hasEscapes, end = true, end+1
		}
	}
	if end >= len(line) {
		return nil, nil, errOpenQuote
	}
	if word, rest = line[1:end], line[end+1:]; len(rest) > 0 && rest[0] > ' ' && rest[0] != stop {
		return nil, nil, errStray
	}
	if hasEscapes {
		word = unescape(word)
	}
	return word, rest, nil
}

// unescape reads the escapes of JSON and of Go, since loggers use both. Any other backslash is plain text.
func unescape(quoted []byte) []byte {
	plain := make([]byte, 0, len(quoted))
	if jsontext.StringEnd(append(append(plain, quoted...), '"')) >= 0 {
		return jsontext.AppendUnescaped(plain, quoted)
	}
	for rest := string(quoted); rest != ""; {
		r, isRune, tail, err := strconv.UnquoteChar(rest, '"')
		switch {
		case err != nil || rest[0] != '\\':
			plain, tail = append(plain, rest[0]), rest[1:]
		case isRune:
			plain = utf8.AppendRune(plain, r)
		default:
			plain = append(plain, byte(r))
		}
		rest = tail
	}
	return bytes.ToValidUTF8(plain, []byte("\ufffd"))
}
