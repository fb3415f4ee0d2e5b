package record

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"tridentctl/plugins/tuple"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

const pathInstead = "name a member, as in from: user.id"

// readJSON uses Flink's own format if it can, since that parses a record only once. It cannot pass over a bad one, or reach into arrays.
func (in *Input) readJSON() {
	record, texts := &member{}, map[int]string{}
	for i, source := range in.InOrder {
		path := strings.Split(source, ".")
		texts[i] = record.add([]string{source})
		if len(path) > 1 && !slices.Contains(path, "") {
			nested := record.add(path)
			if texts[i] = "COALESCE(" + nested + ", " + texts[i] + ")"; nested == "" {
				texts[i] = ""
			}
		}
		if in.SkipsBad || texts[i] == "" || source == "$" || strings.ContainsFunc(source, func(r rune) bool { return r == '[' || sql.IsUnprintable(r) }) {
			in.readJSONText()
			return
		}
	}
	in.Set(in.prefix+"format", "json")
	in.Columns = append(in.Columns, record.declare()...)
	for _, m := range record.members {
		in.Names[m.name] = true
	}
	for i := range in.InOrder {
		in.convert(i, texts[i])
	}
}

// startsIrregularly reports whether a file starts with a line that is not one JSON value. Flink's own
// format would fail on a line of spaces, and pass over a second object.
func startsIrregularly(f File) bool {
	const headBytes = 64 << 10
	var head []byte
	// A file that cannot be read here may still be on the cluster.
	_ = f.readText(func(text *bufio.Reader) (err error) {
		head, err = io.ReadAll(io.LimitReader(text, headBytes))
		return err
	})
	lines := bytes.Split(bytes.TrimPrefix(head, []byte("\ufeff")), []byte("\n"))
	if last := len(lines) - 1; len(head) == headBytes && !bytes.Contains(bytes.TrimSuffix(lines[last], []byte("\r")), []byte("\r")) {
		lines = lines[:last] // it is cut short
	}
	return slices.ContainsFunc(lines, func(line []byte) bool { return len(bytes.TrimSuffix(line, []byte("\r"))) > 0 && !json.Valid(line) })
}

// member is a part of a JSON record that is read: a value, or an object with members.
type member struct {
	name    string
	members []*member
	isValue bool
}

// add returns the SQL for the value at a path, or "" if another path takes it for an object.
func (m *member) add(path []string) string {
	i := slices.IndexFunc(m.members, func(c *member) bool { return c.name == path[0] })
	if i < 0 {
		i, m.members = len(m.members), append(m.members, &member{name: path[0], isValue: len(path) == 1})
	}
	switch child := m.members[i]; {
	case child.isValue != (len(path) == 1):
		return ""
	case child.isValue:
		return sql.Name(path[0])
	default:
		if rest := child.add(path[1:]); rest != "" {
			return sql.Name(path[0]) + "." + rest
		}
		return ""
	}
}

func (m *member) declare() []string {
	var columns []string
	for _, c := range m.members {
		if c.isValue {
			columns = append(columns, sql.Name(c.name)+" STRING")
		} else {
			columns = append(columns, sql.Name(c.name)+" ROW<"+strings.Join(c.declare(), ", ")+">")
		}
	}
	return columns
}

// readJSONText reads each record as a string, and asks it for each field.
func (in *Input) readJSONText() {
	object := in.readObject()
	for i, source := range in.InOrder {
		paths := in.jsonPaths(i, source, "$")
		found := in.Once(source, jsonAt("JSON_VALUE", object, paths))
		in.checkScalar(i, found, object, paths)
		in.convert(i, found)
	}
}

// readObject reads records that must each be one JSON object.
func (in *Input) readObject() string {
	line := in.Once("text", in.readLine(true))
	// Flink's parser stops at the end of the first value, so the line is put before another.
	isObject := sql.Matching(line, `^\s*\{`) + " AND JSON_VALUE('[' || " + line + ` || ',"end"]', '$[1]') = 'end'`
	unusual := `[:,\[]\s*(?:NaN|-?Infinity)\s*[,}\]]`
	if !in.isKafka() {
		unusual += `|^\s*(?:\[\s*(?:\{|\z)|\{\s*\z)|^\s+"|\}\s*\{`
	}
	in.checks = append(in.checks, check{
		when: line + " IS NOT NULL AND (" + isObject + ") IS NOT TRUE", message: in.about("invalid JSON"),
		doubt: sql.Matching(line, unusual), doubtMessage: in.about("Flink reads only one whole JSON object on each line, with no NaN"),
	})
	return line
}

// checkScalar checks that what was found at a field's paths is its value, as it is written.
func (in *Input) checkScalar(i int, found, object string, paths []string) {
	f := in.Schema[i]
	in.Reject(found+" IS NULL AND "+jsonAt("JSON_QUERY", object, paths)+" IS NOT NULL", sql.Text(fmt.Sprintf("field %q: an object or array is no %s", f.Name, f.Type)))
	if f.Type == tuple.String {
		in.stop(fmt.Sprintf("%s AND POSITION(%s IN %s) = 0", sql.Matching(found, `^-?\d(?:\.\d+)?E[+-]\d+\z`), found, in.record),
			sql.Text(fmt.Sprintf("field %q: Flink would spell this number differently: ", f.Name))+" || "+found)
	}
}

var pathStep = regexp.MustCompile(`^([^\[\]]+)((?:\[\d{1,9}\])*)$`)

// jsonPaths returns the paths below a root at which a field may be: inside objects and arrays, or else under its whole name.
func (in *Input) jsonPaths(i int, source, root string) []string {
	if source == "$" || strings.ContainsFunc(source, func(r rune) bool { return sql.IsUnprintable(r) || strings.ContainsRune(`'"\`, r) }) {
		report.Refuse(in.Field(i), pathInstead, "Flink cannot read the path %q here", source)
	}
	nested, whole := root, root+"['"+source+"']"
	for step := range strings.SplitSeq(source, ".") {
		match := pathStep.FindStringSubmatch(step)
		if match == nil {
			return []string{whole}
		}
		nested += "['" + match[1] + "']" + match[2]
	}
	return slices.Compact([]string{nested, whole})
}

// jsonAt is what JSON_VALUE or JSON_QUERY finds at the first of some paths that has anything.
func jsonAt(function, object string, paths []string) string {
	var found []string
	for _, path := range paths {
		found = append(found, function+"("+object+", "+sql.Text("lax "+path)+")")
	}
	return sql.FirstOf(found...)
}
