package main

import (
	"bytes"
	"fmt"

	"tridentctl/plugins"
	"tridentctl/plugins/format/text"
)

// ltsvFormat reads labelled tab-separated values, as web servers can write their logs.
var ltsvFormat = plugins.FormatType{
	Name:        "ltsv",
	Doc:         "Each line holds label:value pairs, with tabs between them.",
	Extensions:  []string{".ltsv"},
	ReadStream:  text.StreamCodec(text.ByLine(parseLTSV)),
	ReadMessage: text.MessageCodec(text.ByLine(parseLTSV)),
}

func parseLTSV(line []byte, found func(name, value []byte)) error {
	for pair := range bytes.SplitSeq(line, []byte("\t")) {
		label, value, hasColon := bytes.Cut(pair, []byte(":"))
		if !hasColon {
			return fmt.Errorf("%q has no colon after its label", pair)
		}
		found(label, value)
	}
	return nil
}
