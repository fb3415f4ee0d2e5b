package infer

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"tridentctl/plugins/format/debezium"
)

// An object is spread into fields only so deep and so wide. A wider one is a map, with data for keys.
const (
	spreadDepth   = 3
	spreadMembers = 32
)

var jsonStart = lazily(`^(\[\s*)?\{\s*["}]`)

func isJSON(start []byte) bool { return jsonStart().Match(start) }

// member is all that the sample shows of one place in a record.
type member struct {
	names    []string // of its members, in order of first sight
	children map[string]*member

	texts, numbers            []string
	notFinite                 []string
	hasBool, hasList, hasKeys bool
}

// notFiniteMark is a noncharacter. It starts the string that stands in for a bare NaN or Infinity.
const notFiniteMark = "\ufdd1"

var stringOrNotFinite = lazily(`"(?:[^"\\\n]|\\.)*"|NaN|-?Infinity`)

// hideNotFinite makes valid JSON of what Python writes.
func hideNotFinite(text []byte) []byte {
	if !bytes.Contains(text, []byte("NaN")) && !bytes.Contains(text, []byte("Infinity")) {
		return text
	}
	return stringOrNotFinite().ReplaceAllFunc(text, func(token []byte) []byte {
		if token[0] == '"' {
			return token
		}
		return []byte(`"` + notFiniteMark + string(token) + `"`)
	})
}

func (s *sample) jsonLayout() (*Layout, error) {
	valid := &sample{path: s.path, text: hideNotFinite(s.text), partial: s.partial}
	records, err := valid.records("{invalid_utf8: replace, fields: {record: {type: json, from: $}}}")
	if err != nil {
		return nil, err
	}
	l := jsonLinesLayout(records)
	if first, _, _ := bytes.Cut(records, []byte("\n")); debezium.IsEvent(first) {
		l.notef("%s", debezium.Advice)
	}
	const advice = "to read the elements of an array inside it, take that out first, as with `jq .NAME`"
	switch count := bytes.Count(records, []byte("\n")); {
	case count == 0 && s.partial:
		return nil, errors.New("its first JSON value is longer than the sample; " + advice)
	case count == 1 && slices.ContainsFunc(l.Fields, func(f Field) bool { return f.Type == "list" }):
		l.notef("the file is one record; %s, or use explode", advice)
	}
	return l, nil
}

func jsonLinesLayout(text []byte) *Layout {
	root := &member{}
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); bytes.HasPrefix(line, []byte("{")) && json.Valid(line) {
			root.see(line, 0)
		}
	}
	l := &Layout{Options: []Option{{"format", "jsonl"}}, caseMatters: true}
	for _, name := range root.names {
		if name == "$" {
			l.notef(`the member "$" is left out, since that path means the whole record`)
			continue
		}
		l.Fields = root.children[name].appendFields(l.Fields, name, root)
	}
	return l
}

// see takes in a value, which is valid JSON.
func (m *member) see(value []byte, depth int) {
	switch value[0] {
	case 'n':
	case 't', 'f':
		m.hasBool = true
	case '[':
		m.hasList = true
	case '{':
		if m.hasKeys = true; depth < spreadDepth {
			m.seeMembers(value, depth)
		}
	case '"':
		var text string
		_ = json.Unmarshal(value, &text) // It is a valid string.
		if word, isNotFinite := strings.CutPrefix(text, notFiniteMark); isNotFinite {
			m.notFinite = append(m.notFinite, word)
		} else if text != "" {
			m.texts = append(m.texts, text)
		}
	default:
		m.numbers = append(m.numbers, string(value))
	}
}

// seeMembers reads tokens, since a map would forget the members' order.
func (m *member) seeMembers(object []byte, depth int) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	for _, err := decoder.Token(); err == nil && decoder.More(); {
		token, _ := decoder.Token()
		name, _ := token.(string)
		var value json.RawMessage
		if err = decoder.Decode(&value); err == nil {
			m.child(name).see(value, depth+1)
		}
	}
}

func (m *member) child(name string) *member {
	if m.children == nil {
		m.children = map[string]*member{}
	}
	if m.children[name] == nil {
		m.names, m.children[name] = append(m.names, name), &member{}
	}
	return m.children[name]
}

func (m *member) appendFields(fields []Field, path string, root *member) []Field {
	hasScalar := m.hasBool || len(m.texts)+len(m.numbers) > 0
	if !hasScalar && !m.hasList && m.canSpread(path, root) {
		for _, name := range m.names {
			fields = m.children[name].appendFields(fields, path+"."+name, root)
		}
		return fields
	}
	f := Field{From: path, Type: "string"}
	nils, otherTexts := splitNils(m.texts)
	switch {
	case m.hasKeys, m.hasList && hasScalar:
		f.Type = "json"
	case m.hasList:
		f.Type = "list"
	case !hasScalar:
		f.Type, f.Note = "json", "the sample has no value"
	case len(m.texts)+len(m.numbers) == 0:
		f.Type = "bool"
	case m.hasBool, len(otherTexts) > 0 && len(m.numbers) > 0:
		f.Note = "its values are of several types"
	case len(m.numbers) > 0:
		if f.typeNumbers(m.numbers, jsonStyle); f.Type != "string" {
			f.addNils(nils)
		}
	default:
		var unquoted Field
		if unquoted.typeNumbers(m.texts, plainStyle); unquoted.Type != "" {
			f.Note = "its numbers are in quotes; if they are amounts, " + unquoted.Type + " reads them"
		}
		f.typeWithNils(m.texts, (*Field).typeTexts)
	}
	f.addNils(m.notFinite)
	return append(fields, f)
}

// canSpread reports whether a path can name each of an object's members, and nothing else.
func (m *member) canSpread(path string, root *member) bool {
	_, isLiteral := root.children[path]
	return len(m.names) > 0 && len(m.names) <= spreadMembers && (!isLiteral || isStep(path)) &&
		!slices.ContainsFunc(m.names, func(name string) bool { return !isStep(name) || root.children[path+"."+name] != nil })
}

func isStep(name string) bool { return name != "" && !strings.ContainsAny(name, ".[]") }
