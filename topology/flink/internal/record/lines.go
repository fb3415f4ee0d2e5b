package record

import (
	"fmt"
	"regexp"
	"strings"

	"tridentctl/topology/flink/internal/regex"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

// readLine reads each line of a file, or each message, as a string. It is nil for a message with no value.
func (in *Input) readLine(skipsBlank bool) string {
	in.Set(in.prefix+"format", "raw")
	raw := in.Column("line", "STRING")
	edge := `^\x{FEFF}`
	if in.isKafka() {
		edge += `|\r?\n\z`
	}
	in.record = raw
	if skipsBlank {
		in.skipped = append(in.skipped, sql.Matching(raw, `^\x{FEFF}?[ \t\r\n]*\z`))
	}
	if !in.isKafka() {
		in.stop(sql.Matching(raw, `^\x00|\r`), in.about("Flink reads only UTF-8 with LF or CRLF line ends, and this line has a zero byte or a CR"))
	}
	in.Reject(sql.Matching(raw, `\x{FFFD}`)+" AND ENCODE("+raw+", 'UTF-8') <> "+sql.Cast(raw, "BYTES"), in.about("the record is not valid UTF-8"))
	return sql.Without(raw, edge)
}

// withoutColours leaves out the codes that colour a terminal's output.
func withoutColours(line string) string { return sql.Without(line, `\e\[[ -?]*[@-~]`) }

// readMatches reads the format regex.
func (in *Input) readMatches() {
	line := in.readLine(true)
	pattern, err := regexp.Compile(in.Def.Get("pattern").Text())
	if err != nil {
		return // the format has reported it
	}
	java, plain := regex.Java(pattern.String()), in.Once("text", withoutColours(line))
	in.checks = append(in.checks, check{
		when: "NOT " + sql.Matching(plain, java), message: in.about("a line does not match the pattern"),
		doubt: sql.Matching(line, java), doubtMessage: in.about("a line matches the pattern only with its colour codes, which Flink leaves out"),
	})
	for i, source := range in.InOrder {
		var groups []string
		for group, name := range pattern.SubexpNames() {
			if name == source {
				groups = append(groups, sql.AllMatches(plain, java, group)+"[1]")
			}
		}
		in.convert(i, in.Once(source, sql.FirstOf(groups...)))
	}
}

// The parts of a line of logfmt.
const (
	logSpace  = `[\x00- ]*+`
	logQuoted = `"(?:[^"\\]|\\.)*+"`
	logKey    = `(?:[^\x00- ="][^\x00- =]*+)`
	logValue  = `(?:` + logQuoted + `|(?!")[^\x00- ]*+)`
	logEnd    = `(?![^\x00- ])`
	logItem   = `(?:(?:` + logQuoted + `|` + logKey + `|(?==))(?:=` + logValue + `)?+` + logEnd + `)`
)

// readPairs reads the format logfmt.
func (in *Input) readPairs() {
	line := in.Once("text", withoutColours(in.readLine(true)))
	// after matches the items up to the next one that a pattern matches, and that one.
	after := func(item string) string {
		return `(?s)\G(?:` + logSpace + `(?!` + item + `)` + logItem + `)*+` + logSpace + item
	}
	in.Reject("NOT "+sql.Matching(line, `(?s)^(?:`+logSpace+logItem+`)*+`+logSpace+`\z`), in.about("a quoted value has no closing quote, or text follows it"))
	in.Reject("NOT "+sql.Matching(line, after(`(?!"")(?:`+logQuoted+`|`+logKey+`)=`)), in.about("a line has no key=value pair"))
	for i, source := range in.InOrder {
		key := `(?:"` + regex.Literal(source) + `"|` + regex.Literal(source) + `)`
		if strings.ContainsFunc(source, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`="\`, r) }) {
			report.Refuse(in.Field(i), "read the line with a pattern", "Flink cannot find the key %q", source)
		}
		// The pattern has the item twice, and the second takes it.
		found := in.Once(source, fmt.Sprintf("COALESCE(ARRAY_REVERSE(%s)[1], CASE WHEN %s THEN 'true' END)",
			sql.AllMatches(line, after(key+`=(`+logValue+`)`), 2), sql.Matching(line, after(key+logEnd))))
		in.stop("STARTSWITH("+found+`, '"') AND `+found+" IS NOT JSON", in.about("Flink reads only JSON's escapes in a quoted value"))
		in.convert(i, fmt.Sprintf(`CASE WHEN STARTSWITH(%s, '"') THEN JSON_VALUE('[' || %[1]s || ']', '$[0]') ELSE %[1]s END`, found))
	}
}
