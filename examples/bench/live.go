package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"
)

// measureLive follows a file, and reports how soon DRPC shows a new line and what
// the run costs while nothing happens.
func (b *bench) measureLive(ctx context.Context) (err error) {
	input, err := os.Create(filepath.Join(b.scratch, "live.txt"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, input.Close()) }()
	server := b.command(ctx, liveName, b.scratch, []string{"run"}, "--state-dir", filepath.Join(b.scratch, liveName), "--listen", ":0")
	url, err := serve(server)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Process.Signal(os.Interrupt), server.Wait()) }()

	random := rand.New(rand.NewPCG(1, 0))
	delays := make([]time.Duration, b.samples)
	for i := range delays {
		// Pauses of every length, so that lines arrive at every phase of the batch interval.
		time.Sleep(time.Duration(random.Int64N(int64(40 * time.Millisecond))))
		if delays[i], err = timeLine(input, url, fmt.Sprint("line-", i)); err != nil {
			return err
		}
	}
	const grain = 100 * time.Microsecond
	fmt.Printf("\nFrom appending a line to seeing it by DRPC, %d lines: p50 %v, p99 %v, max %v\n", len(delays),
		percentile(delays, 0.5).Round(grain), percentile(delays, 0.99).Round(grain), percentile(delays, 1).Round(grain))
	return b.measureIdle(server.Process.Pid)
}

var listening = regexp.MustCompile(`http://\S+`)

// serve starts a run and returns the address that it logs.
func serve(server *exec.Cmd) (string, error) {
	stderr, err := server.StderrPipe()
	if err != nil {
		return "", err
	}
	if err := server.Start(); err != nil {
		return "", err
	}
	var said string
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if url := listening.FindString(lines.Text()); url != "" {
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			return url, nil
		}
		said += "\n" + lines.Text()
	}
	return "", errors.Join(server.Wait(), fmt.Errorf("the live run did not start:%s", said))
}

func timeLine(input io.Writer, url, line string) (time.Duration, error) {
	const patience = 10 * time.Second
	client := http.Client{Timeout: patience}
	start := time.Now()
	if _, err := fmt.Fprintln(input, line); err != nil {
		return 0, err
	}
	var reply []byte
	for time.Since(start) < patience {
		response, err := client.Get(url + "/drpc/seen/" + line)
		if err != nil {
			return 0, err
		}
		reply, err = io.ReadAll(response.Body)
		if err := errors.Join(err, response.Body.Close()); err != nil {
			return 0, err
		}
		if string(reply) == "[[1]]" {
			return time.Since(start), nil
		}
		time.Sleep(500 * time.Microsecond)
	}
	return 0, fmt.Errorf("after %v, the reply for %s is still %s", patience, line, reply)
}
