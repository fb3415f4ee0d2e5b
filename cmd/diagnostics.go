package cmd

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"tridentctl/cmd/internal/terminal"
	"tridentctl/plugins/config"
)

func (a *app) printDiagnostics(diagnostics []config.Diagnostic) {
	for _, d := range diagnostics {
		if a.logsRecords() {
			a.logDiagnostic(d)
			continue
		}
		style := terminal.Red
		if d.Severity != config.Error {
			style = terminal.Yellow
		}
		d.File = terminal.Escape(d.File)
		lead := fmt.Sprintf("%s: %s:", d.Position, d.Severity)
		lines := strings.Split(strings.TrimPrefix(d.String(), lead), "\n")
		lines[0] = a.stderr.Paint(style, lead) + a.stderr.Paint(terminal.Bold, lines[0])
		if underline := 2; d.Excerpt != "" && len(lines) > underline {
			margin := strings.TrimRight(lines[underline], "^")
			lines[underline] = margin + a.stderr.Paint(style, lines[underline][len(margin):])
		}
		a.stderr.Say("%s", strings.Join(lines, "\n"))
	}
}

func writeJSON(w io.Writer, diagnostics []config.Diagnostic) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(append([]config.Diagnostic{}, diagnostics...))
}

// writeAnnotations writes GitHub Actions workflow commands. A line break in one would start another.
func writeAnnotations(w io.Writer, diagnostics []config.Diagnostic) error {
	message := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	for _, d := range diagnostics {
		command := string(d.Severity)
		if d.Severity == config.Note {
			command = "notice"
		}
		_, err := fmt.Fprintf(w, "::%s file=%s,line=%d,col=%d,endColumn=%d,title=%s::%s\n",
			command, property.Replace(d.File), d.Line, d.Column, d.Column+max(d.Length, 1)-1,
			property.Replace(d.Rule), message.Replace(strings.TrimSpace(d.Message+"\n"+d.Hint)))
		if err != nil {
			return err
		}
	}
	return nil
}
