package flink

import (
	"fmt"
	"regexp"
	"strings"
)

// readLine reads each line of a file, or each message, as a string. It is nil for a message with no value.
func (in *input) readLine(skipsBlank bool) string {
	in.set(in.prefix+"format", "raw")
	raw := in.column("line", "STRING")
	edge := `^\x{FEFF}`
	if in.isKafka() {
		edge += `|\r?\n\z`
	}
	in.record = raw
	if skipsBlank {
		in.skipped = append(in.skipped, matching(raw, `^\x{FEFF}?[ \t\r\n]*\z`))
	}
	if !in.isKafka() {
		in.stop(matching(raw, `^\x00|\r`), in.about("Flink reads only UTF-8 with LF or CRLF line ends, and this line has a zero byte or a CR"))
	}
	in.reject(matching(raw, `\x{FFFD}`)+" AND ENCODE("+raw+", 'UTF-8') <> "+cast(raw, "BYTES"), in.about("the record is not valid UTF-8"))
	return without(raw, edge)
}

// without takes out of a string what a pattern finds. It looks first, since REGEXP_REPLACE compiles its pattern each time.
func without(s, pattern string) string {
	return fmt.Sprintf("CASE WHEN %s THEN REGEXP_REPLACE(%s, %s, '') ELSE %[2]s END", matching(s, pattern), s, text(pattern))
}

// withoutColours leaves out the codes that colour a terminal's output.
func withoutColours(line string) string { return without(line, `\e\[[ -?]*[@-~]`) }

// readMatches reads the format regex.
func (in *input) readMatches() {
	line := in.readLine(true)
	pattern, err := regexp.Compile(in.def.Get("pattern").Text())
	if err != nil {
		return // the format has reported it
	}
	java, plain := javaPattern(pattern.String()), in.once("text", withoutColours(line))
	in.checks = append(in.checks, check{
		when: "NOT " + matching(plain, java), message: in.about("a line does not match the pattern"),
		doubt: matching(line, java), doubtMessage: in.about("a line matches the pattern only with its colour codes, which Flink leaves out"),
	})
	for i, source := range in.inOrder {
		var groups []string
		for group, name := range pattern.SubexpNames() {
			if name == source {
				groups = append(groups, allMatches(plain, java, group)+"[1]")
			}
		}
		in.convert(i, in.once(source, firstOf(groups...)))
	}
}

// firstOf is the first of some values that is not nil.
func firstOf(values ...string) string {
	if len(values) == 1 {
		return values[0]
	}
	return "COALESCE(" + strings.Join(values, ", ") + ")"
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
func (in *input) readPairs() {
	line := in.once("text", withoutColours(in.readLine(true)))
	// after matches the items up to the next one that a pattern matches, and that one.
	after := func(item string) string {
		return `(?s)\G(?:` + logSpace + `(?!` + item + `)` + logItem + `)*+` + logSpace + item
	}
	in.reject("NOT "+matching(line, `(?s)^(?:`+logSpace+logItem+`)*+`+logSpace+`\z`), in.about("a quoted value has no closing quote, or text follows it"))
	in.reject("NOT "+matching(line, after(`(?!"")(?:`+logQuoted+`|`+logKey+`)=`)), in.about("a line has no key=value pair"))
	for i, source := range in.inOrder {
		key := `(?:"` + literalPattern(source) + `"|` + literalPattern(source) + `)`
		if strings.ContainsFunc(source, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`="\`, r) }) {
			refuse(in.field(i), "read the line with a pattern", "Flink cannot find the key %q", source)
		}
		// The pattern has the item twice, and the second takes it.
		found := in.once(source, fmt.Sprintf("COALESCE(ARRAY_REVERSE(%s)[1], CASE WHEN %s THEN 'true' END)",
			allMatches(line, after(key+`=(`+logValue+`)`), 2), matching(line, after(key+logEnd))))
		in.stop("STARTSWITH("+found+`, '"') AND `+found+" IS NOT JSON", in.about("Flink reads only JSON's escapes in a quoted value"))
		in.convert(i, fmt.Sprintf(`CASE WHEN STARTSWITH(%s, '"') THEN JSON_VALUE('[' || %[1]s || ']', '$[0]') ELSE %[1]s END`, found))
	}
}
