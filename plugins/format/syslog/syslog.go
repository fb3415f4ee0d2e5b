// Package syslog is the format of RFC 5424 and RFC 3164, and of the files in /var/log.
package syslog

import (
	"slices"
	"strings"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/container"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/text"
	"tridentctl/plugins/tuple"
)

// Type is the format `syslog`.
var Type = plugins.FormatType{
	Name:        "syslog",
	Doc:         "Each line is a message of RFC 5424 or RFC 3164, with or without its priority.",
	Extensions:  []string{".syslog"},
	Envelopes:   []string{container.Envelope},
	ReadStream:  text.StreamCodec(configure),
	ReadMessage: text.MessageCodec(configure),
}

// usualNames are the fields if none are listed.
var usualNames = []string{"time", "host", "app", "pid", "message", "facility", "severity"}

// asNumber ends the name under which Parse gives the number of a facility or a severity.
const asNumber = " number"

func configure(def config.Value, env plugins.FormatEnv) *text.Format {
	fields := field.Strings(usualNames...)
	fields[0] = field.Time(usualNames[0])
	if section := def.Get("fields"); section.IsSet() {
		if fields = field.Read(section, env.Meta); fields == nil {
			return nil
		}
	}
	names := append(slices.Clip(usualNames), "message_id", "structured_data")
	for _, f := range fields {
		switch {
		case !f.InRecord():
		case !slices.Contains(names, f.From):
			f.Def.Errorf("format syslog has no %q; it has %s%s", f.From, strings.Join(names, ", "), config.Suggest(f.From, names))
		case f.From == "time":
			f.MayLackYear = true
		case (f.From == "facility" || f.From == "severity") && f.Type != tuple.String:
			f.From += asNumber
		}
	}
	return text.NamedValues(fields, Parse)
}
