package cmd

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"tridentctl/cmd/internal/terminal"
)

// untilSignal returns a context that the first SIGINT or SIGTERM ends. The second ends
// the process, which is as safe as a crash.
func untilSignal(ctx context.Context, stderr *terminal.Stream) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		go stderr.Say("stopping once what is in flight is committed; signal again to exit at once") // stderr may be stuck
		<-signals
		os.Exit(failure)
	}()
	return ctx, cancel
}
