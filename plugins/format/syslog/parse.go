package syslog

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"tridentctl/plugins/format/container"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/internal/number"
	"tridentctl/plugins/format/text"
)

var (
	facilities = bytes.Fields([]byte("kern user mail daemon auth syslog lpr news uucp cron authpriv ftp ntp audit alert clock " +
		"local0 local1 local2 local3 local4 local5 local6 local7"))
	severities = bytes.Fields([]byte("emerg alert crit err warning notice info debug"))

	timeName, hostName, appName, pidName = []byte("time"), []byte("host"), []byte("app"), []byte("pid")
	messageName, idName, dataName        = []byte("message"), []byte("message_id"), []byte("structured_data")
	facilityName, facilityNumberName     = []byte("facility"), []byte("facility" + asNumber)
	severityName, severityNumberName     = []byte("severity"), []byte("severity" + asNumber)

	errPriority = errors.New("the priority is not a number from <0> to <191>")
	errHeader   = errors.New("the RFC 5424 header is cut short; it has a time, host, app, pid, message id and structured data")
	errData     = errors.New("the structured data is neither - nor elements in brackets")
)

// Parse is the text.LineParser of the format.
func Parse(line []byte, found func(name, value []byte)) error {
	if container.IsLine(line) {
		return text.ErrWrapped
	}
	rest := line
	if length, after := cutWord(rest); isDigits(length) && bytes.HasPrefix(after, []byte("<")) {
		rest = after // RFC 6587 puts the length first.
	}
	if len(rest) > 0 && rest[0] == '<' {
		digits, after, isClosed := bytes.Cut(rest[1:], []byte(">"))
		priority, err := strconv.Atoi(string(digits))
		if !isClosed || err != nil || !isDigits(digits) || priority >= len(facilities)*len(severities) {
			return errPriority
		}
		facility, severity := priority/len(severities), priority%len(severities)
		found(facilityName, facilities[facility])
		found(facilityNumberName, strconv.AppendInt(nil, int64(facility), 10))
		found(severityName, severities[severity])
		found(severityNumberName, strconv.AppendInt(nil, int64(severity), 10))
		rest = bytes.TrimLeft(after, " ")
	}
	if after, isVersion1 := bytes.CutPrefix(rest, []byte("1 ")); isVersion1 {
		return parse5424(after, found)
	}
	size := timeSize(rest)
	if size == 0 {
		return fmt.Errorf("the line %s does not start with a time as syslog writes it, such as Mar  1 10:00:00; "+
			"format regex reads other layouts, and its `multiline` joins lines", field.Excerpt(line))
	}
	found(timeName, rest[:size])
	parse3164(bytes.TrimLeft(bytes.TrimPrefix(rest[size:], []byte(":")), " "), found)
	return nil
}

func parse5424(rest []byte, found func(name, value []byte)) error {
	for _, name := range [...][]byte{timeName, hostName, appName, pidName, idName} {
		var value []byte
		if value, rest = cutWord(rest); len(value) == 0 || len(rest) == 0 {
			return errHeader
		}
		if string(value) != "-" {
			found(name, value)
		}
	}
	size := dataSize(rest)
	if size == 0 || size < len(rest) && rest[size] != ' ' {
		return errData
	}
	if rest[0] == '[' {
		found(dataName, rest[:size])
	}
	if size < len(rest) {
		found(messageName, bytes.TrimPrefix(rest[size+1:], text.ByteOrderMark))
	}
	return nil
}

// dataSize returns the size of the structured data that starts a text, or 0.
func dataSize(rest []byte) (size int) {
	if rest[0] == '-' {
		return 1
	}
	isQuoted := false
	for i := 0; i < len(rest) && size < len(rest) && rest[size] == '['; i++ {
		switch c := rest[i]; {
		case c == '\\' && isQuoted:
			i++
		case c == '"':
			isQuoted = !isQuoted
		case c == ']' && !isQuoted:
			size = i + 1
		}
	}
	return size
}

// timeSize returns the size of the time that starts a line, or 0. It is one word of ISO 8601, or is
// like Mar  1 10:00:00, maybe with a year before the clock.
func timeSize(line []byte) int {
	word, rest := cutWord(line)
	if len(word) >= len("2006-01-02T15:04:05") && isDigits(word[:4]) && word[4] == '-' && word[10] == 'T' {
		return len(word)
	}
	if len(word) != 3 || strings.Index("JanFebMarAprMayJunJulAugSepOctNovDec", string(word))%3 != 0 {
		return 0
	}
	day, rest := cutWord(bytes.TrimLeft(rest, " "))
	if year, after := cutWord(rest); len(year) == 4 && isDigits(year) {
		rest = after
	}
	clock, _ := cutWord(rest)
	if !isDigits(day) || len(clock) < len("15:04:05") || clock[2] != ':' || clock[5] != ':' {
		return 0
	}
	return len(line) - len(rest) + len(bytes.TrimSuffix(clock, []byte(":")))
}

// parse3164 reads what follows the time: `host app[pid]: message`, of which only the message is sure to be there.
func parse3164(rest []byte, found func(name, value []byte)) {
	// A program that writes to the local socket names no host. An IPv6 address may end with two colons.
	if host, after := cutWord(rest); len(host) > 0 && (host[len(host)-1] != ':' || bytes.HasSuffix(host, []byte("::"))) {
		found(hostName, host)
		rest = bytes.TrimLeft(after, " ")
	}
	app, pid, message := cutTag(rest)
	if len(app) > 0 {
		found(appName, app)
	}
	if len(pid) > 0 {
		found(pidName, pid)
	}
	found(messageName, message)
}

// mostTagSpaces is how many spaces a program's name may hold, as macOS's do. A pid must then follow it.
const mostTagSpaces = 4

// cutTag takes `app: ` or `app[pid]: ` from the start of a text.
func cutTag(rest []byte) (app, pid, message []byte) {
	spaces := 0
	for i, c := range rest {
		switch endsWord := i+1 == len(rest) || rest[i+1] == ' '; {
		case c == ':' && endsWord && spaces == 0:
			return rest[:i], nil, rest[min(i+2, len(rest)):]
		case c == ':' && endsWord, c == ' ' && spaces == mostTagSpaces:
			return nil, nil, rest
		case c == ' ':
			spaces++
		case c == '[':
			pid, after, isClosed := bytes.Cut(rest[i+1:], []byte("]"))
			after, hasColon := bytes.CutPrefix(after, []byte(":"))
			if i == 0 || !isClosed || !isDigits(pid) || spaces > 0 && (!hasColon || rest[i-1] == ' ') {
				return nil, nil, rest
			}
			return rest[:i], pid, bytes.TrimPrefix(after, []byte(" "))
		}
	}
	return nil, nil, rest
}

func cutWord(line []byte) (word, rest []byte) {
	word, rest, _ = bytes.Cut(line, []byte{' '})
	return word, rest
}

func isDigits(word []byte) bool {
	for _, c := range word {
		if !number.IsDigit(c) {
			return false
		}
	}
	return len(word) > 0
}
