package cmd

import (
	"context"
	"log/slog"

	"github.com/spf13/cobra"

	"tridentctl/cmd/internal/terminal"
	"tridentctl/plugins/config"
)

var logLevels = map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}

// logging is the log and its flags.
type logging struct {
	logFormat, logLevel choice
	log                 *slog.Logger // nil until the call has been read
}

func (l *logging) addLogFlags(root *cobra.Command) {
	l.logFormat = choice{terminal.Text, []string{terminal.Text, terminal.Logfmt, terminal.JSON}}
	l.logLevel = choice{"info", []string{"debug", "info", "warn", "error"}}
	root.PersistentFlags().Var(&l.logFormat, "log-format", "the form of the log on stderr")
	root.PersistentFlags().Var(&l.logLevel, "log-level", "log nothing less grave than this")
	completeFlag(root, "log-format", l.logFormat.complete)
	completeFlag(root, "log-level", l.logLevel.complete)
}

func (a *app) startLog() {
	a.log = terminal.NewLogger(a.stderr, a.logFormat.value, logLevels[a.logLevel.value])
	slog.SetDefault(a.log)
}

// logsRecords reports whether a program reads stderr, so that every line must be a record.
func (l *logging) logsRecords() bool { return l.log != nil && l.logFormat.value != terminal.Text }

// chats reports whether a person wants to read how things are going.
func (l *logging) chats() bool {
	return !l.logsRecords() && l.log.Enabled(context.Background(), slog.LevelInfo)
}

func (l *logging) logDiagnostic(d config.Diagnostic) {
	level := slog.LevelError
	if d.Severity != config.Error {
		level = slog.LevelWarn
	}
	l.log.Log(context.Background(), level, d.Message, "at", d.Position.String(), "rule", d.Rule, "hint", d.Hint)
}
