package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"
)

// measureLookups times DRPC calls, one after another, while wordcount runs and after it.
func (b *bench) measureLookups(ctx context.Context) error {
	if err := b.makeInput(wordcount); err != nil {
		return err
	}
	var busy, idle []time.Duration
	for range b.runs {
		if err := os.RemoveAll(b.stateDir()); err != nil {
			return err
		}
		server := b.command(ctx, "wordcount-drpc", b.data, []string{"run"}, "--state-dir", b.stateDir(), "--listen", ":0")
		url, inputEnded, err := serve(server)
		if err != nil {
			return err
		}
		for wanted := len(idle) + b.samples; len(idle) < wanted && err == nil; time.Sleep(time.Millisecond) {
			times := &busy
			if inputEnded.Load() {
				times = &idle
			}
			start := time.Now()
			_, err = get(url + "/drpc/lookup/the")
			*times = append(*times, time.Since(start))
		}
		if err := errors.Join(err, server.Process.Signal(os.Interrupt), server.Wait()); err != nil {
			return err
		}
	}
	fmt.Printf("\nDRPC lookups during wordcount: %s\nDRPC lookups when idle: %s\n", describeTimes(busy), describeTimes(idle))
	return nil
}

// measureStartUp times the commands that only read a topology.
func (b *bench) measureStartUp(ctx context.Context) error {
	fmt.Println()
	for _, verb := range []string{"validate", "plan"} {
		var times []time.Duration
		for range 10 * b.runs {
			spent, err := measure(b.command(ctx, ads.name, b.data, []string{verb}))
			if err != nil {
				return err
			}
			times = append(times, time.Duration(spent.seconds*float64(time.Second)))
		}
		fmt.Printf("%s on ads: %s\n", verb, describeTimes(times))
	}
	return nil
}

const patience = 10 * time.Second

func get(url string) ([]byte, error) {
	response, err := (&http.Client{Timeout: patience}).Get(url)
	if err != nil {
		return nil, err
	}
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, reply)
	}
	return reply, errors.Join(err, response.Body.Close())
}

func describeTimes(times []time.Duration) string {
	if len(times) == 0 {
		return "none"
	}
	at := func(share float64) time.Duration { return percentile(times, share).Round(10 * time.Microsecond) }
	return fmt.Sprintf("p50 %v, p99 %v, max %v, of %d", at(0.5), at(0.99), at(1), len(times))
}
