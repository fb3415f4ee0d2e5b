package infer

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"tridentctl/plugins/format/container"
	"tridentctl/plugins/format/logfmt"
	"tridentctl/plugins/format/syslog"
)

// lead returns the first lines that are not blank.
func (s *sample) lead() (lines [][]byte) {
	for line := range bytes.Lines(s.text) {
		if line = bytes.TrimRight(line, "\n"); len(bytes.TrimSpace(line)) > 0 {
			lines = append(lines, line)
		}
		if len(lines) == leadRows {
			break
		}
	}
	return lines
}

func countFitting(lines [][]byte, fits func([]byte) bool) (n int) {
	for _, line := range lines {
		if fits(line) {
			n++
		}
	}
	return n
}

// mostFit allows for the stray lines that any log has.
func mostFit(lines [][]byte, fits func([]byte) bool) bool {
	return 2*countFitting(lines, fits) > len(lines)
}

// containerLayout finds the format of what the program wrote.
func (s *sample) containerLayout() (*Layout, error) {
	text, err := s.records("{envelope: container, format: lines, invalid_utf8: replace}")
	if err != nil {
		return nil, err
	}
	content := &sample{text: text, partial: s.partial}
	l := content.logLayout()
	if mostFit(content.lead(), isJSON) {
		l = jsonLinesLayout(hideNotFinite(text))
	} else if l == nil {
		l = content.linesLayout()
	}
	l.Options = slices.Insert(l.Options, 0, Option{"envelope", container.Envelope})
	l.Fields = append(l.Fields, Field{From: "time", Type: "time", IsMeta: true}, Field{From: "stream", Type: "string", IsMeta: true, Label: true})
	return l, nil
}

// logLayout returns nil for text that is no known kind of log.
func (s *sample) logLayout() *Layout {
	switch lead := s.lead(); {
	case s.extension == ".syslog", mostFit(lead, isSyslog):
		return s.syslogLayout()
	case s.extension == ".logfmt", mostFit(lead, isLogfmt):
		return s.logfmtLayout()
	case mostFit(lead, commonLog().Match):
		return accessLayout(countFitting(lead, combinedLog().Match) == countFitting(lead, commonLog().Match))
	case s.startsRecords(levelledLog(), datedLine()):
		return levelledLayout()
	}
	return nil
}

const levels = `TRACE|DEBUG|INFO|NOTICE|WARNING|WARN|ERROR|SEVERE|CRITICAL|FATAL`

var levelWord = lazily(`^\W*(?i:` + levels + `)\W*$`)

// isSyslog asks more than the format does, which takes any line that starts with a time.
func isSyslog(line []byte) bool {
	values := map[string][]byte{}
	if syslog.Parse(line, func(name, value []byte) { values[string(name)] = value }) != nil {
		return false
	}
	isTable := bytes.ContainsAny(values["time"], ",;|\t")
	isLevelled := levelWord().Match(values["host"]) || levelWord().Match(values["app"])
	return values["severity"] != nil || values["app"] != nil && !isTable && !isLevelled
}

func (s *sample) syslogLayout() *Layout {
	l := &Layout{Options: []Option{{"format", "syslog"}}, Fields: []Field{
		{From: "time", Type: "time"}, {From: "host", Type: "string"}, {From: "app", Type: "string", Label: true},
		{From: "pid", Type: "string"}, {From: "message", Type: "string"},
	}}
	if slices.ContainsFunc(s.lead(), hasPriority().Match) {
		l.Fields = append(l.Fields, Field{From: "facility", Type: "string"}, Field{From: "severity", Type: "string"})
	}
	if slices.ContainsFunc(s.lead(), hasShortTime().Match) {
		l.Fields[0].Note = "it is taken as UTC unless you give it a zone, and its year comes from the file's last change"
	}
	return l
}

var (
	hasPriority  = lazily(`^(\d+ )?<`)
	hasShortTime = lazily(`^(\d+ )?(<\d+> ?)?[A-Z][a-z][a-z] +\d+ \d\d:`)
	firstPairs   = lazily(`^\s*[\pL_@][^\s=",;]*=.*\s[^\s="]+=`)
)

func isLogfmt(line []byte) bool {
	return firstPairs().Match(line) && logfmt.Parse(line, func(_, _ []byte) {}) == nil
}

func (s *sample) logfmtLayout() *Layout {
	var keys []string
	columns := map[string][]string{}
	for line := range bytes.Lines(s.text) {
		// The words of a stray line would pass for keys that stand alone.
		if s.extension != ".logfmt" && !isLogfmt(line) {
			continue
		}
		_ = logfmt.Parse(line, func(name, value []byte) { // try reports bad lines
			cells, isKnown := columns[string(name)]
			if !isKnown {
				keys = append(keys, string(name))
			}
			if len(value) > 0 {
				cells = append(cells, string(value))
			}
			columns[string(name)] = cells
		})
	}
	l := &Layout{Options: []Option{{"format", "logfmt"}}, caseMatters: true}
	for _, key := range keys {
		f := Field{From: key}
		f.typeCells(columns[key], plainStyle, s.partial)
		l.Fields = append(l.Fields, f)
	}
	return l
}

// A request may be any bytes, and Apache writes a quote in it as \".
const (
	quotedPattern = `[^"\\]*(?:\\.[^"\\]*)*`
	commonPattern = `^(?P<client>\S+) \S+ (?P<user>.+?) \[(?P<time>\d\d/\w+/[^\]]+)\] ` +
		`"(?:(?P<method>[A-Z]+) (?P<path>[^ "\\]*(?:\\.[^ "\\]*)*))?` + quotedPattern + `" (?P<status>\d{3}) (?P<bytes>\d+|-)`
	combinedPattern = commonPattern + ` "(?P<referrer>` + quotedPattern + `)" "(?P<agent>` + quotedPattern + `)"`
)

var commonLog, combinedLog = lazily(commonPattern), lazily(combinedPattern)

func accessLayout(isCombined bool) *Layout {
	l := &Layout{NilValues: []string{"-"}, Fields: []Field{
		{From: "client", Type: "string"}, {From: "user", Type: "string"},
		{From: "time", Type: "time", Format: "%d/%b/%Y:%H:%M:%S %z"},
		{From: "method", Type: "string"}, {From: "path", Type: "string", Label: true},
		{From: "status", Type: "int"}, {From: "bytes", Type: "int", Amount: true},
	}}
	pattern := commonPattern
	if isCombined {
		pattern, l.Fields = combinedPattern, append(l.Fields, Field{From: "referrer", Type: "string"}, Field{From: "agent", Type: "string"})
	}
	l.set("format", "regex")
	l.set("pattern", pattern)
	return l
}

const (
	datedPattern    = `^\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:`
	levelledPattern = `^\[?(?P<time>\d{4}[-/]\d\d[-/]\d\d[T ][\d:.,]*\d(?:Z|[-+][\d:]+)?)[\],]?[ -]+\[?(?P<level>(?i:` + levels + `))[\]: ] *(?P<message>.*)`
)

var datedLine, levelledLog = lazily(datedPattern), lazily(levelledPattern)

// startsRecords reports whether the sample is made of records whose first lines match start, and whole too.
func (s *sample) startsRecords(whole, start *regexp.Regexp) bool {
	starts, others := 0, 0
	for line := range bytes.Lines(s.text) {
		switch {
		case whole.Match(line):
			starts++
		case start.Match(line), starts == 0 && others >= leadRows:
			return false
		case !isIndented(line):
			others++
		}
	}
	// A trace has a few lines that are not indented, such as its causes.
	return starts > 0 && others <= 4*starts
}

func isIndented(line []byte) bool { return strings.IndexByte(" \t\n", line[0]) >= 0 }

// levelledLayout is for the usual log of an application: a time, a level, and a message that may have a stack trace.
func levelledLayout() *Layout {
	return &Layout{
		Options: []Option{{"format", "regex"}, {"multiline", datedPattern}, {"pattern", levelledPattern}},
		Fields:  []Field{{From: "time", Type: "time"}, {From: "level", Type: "string", Label: true}, {From: "message", Type: "string"}},
	}
}

// linesLayout is for text whose lines cannot be taken apart.
func (s *sample) linesLayout() *Layout {
	l := &Layout{Options: []Option{{"format", "lines"}}, Fields: []Field{{From: "line", Type: "string", Label: true}}}
	l.notef("found no columns, so each line is one field; format: regex can take lines apart")
	if s.startsRecords(datedLine(), datedLine()) {
		l.set("multiline", datedPattern)
		l.notef("a line that starts with no time is joined to the one above, as for a stack trace")
	}
	return l
}
