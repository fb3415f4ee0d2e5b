package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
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
	url, _, err := serve(server)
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
	fmt.Printf("\nFrom appending a line to seeing it by DRPC: %s\n", describeTimes(delays))
	return b.measureIdle(server.Process.Pid)
}

var listening = regexp.MustCompile(`http://[^\s"]+`)

// serve starts a run, and returns the address that it logs, and whether it has since logged the end of its input.
func serve(server *exec.Cmd) (url string, inputEnded *atomic.Bool, err error) {
	stderr, err := server.StderrPipe()
	if err != nil {
		return "", nil, err
	}
	if err := server.Start(); err != nil {
		return "", nil, err
	}
	var said string
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if url := listening.FindString(lines.Text()); url != "" {
			inputEnded = new(atomic.Bool)
			go func() {
				for lines.Scan() {
					inputEnded.CompareAndSwap(false, strings.Contains(lines.Text(), "input has ended"))
				}
				inputEnded.Store(true)
			}()
			return url, inputEnded, nil
		}
		said += "\n" + lines.Text()
	}
	return "", nil, errors.Join(server.Wait(), fmt.Errorf("the run did not start:%s", said))
}

func timeLine(input io.Writer, url, line string) (time.Duration, error) {
	start := time.Now()
	if _, err := fmt.Fprintln(input, line); err != nil {
		return 0, err
	}
	err := awaitReply(url+"/drpc/seen/"+line, "[[1]]", patience)
	return time.Since(start), err
}

// awaitReply calls a DRPC function again and again until it gives a reply.
func awaitReply(url, want string, limit time.Duration) error {
	for start := time.Now(); ; time.Sleep(500 * time.Microsecond) {
		reply, err := get(url)
		if err != nil || string(reply) == want {
			return err
		}
		if time.Since(start) > limit {
			return fmt.Errorf("after %v, %s still gives %s and not %s", limit, url, reply, want)
		}
	}
}
