// Command serve runs a Flink cluster on loopback until it is interrupted, and prints the
// variables that make the tests in examples/flink use it.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"tridentctl/examples/internal/localflink"
)

func main() {
	if err := serve(); err != nil {
		log.Fatal(err)
	}
}

func serve() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	folder, err := os.MkdirTemp("", "tridentctl-flink-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	cluster, err := localflink.Start(ctx, localflink.ForTests(folder, 1, 16))
	if err != nil {
		return err
	}
	defer cluster.Stop()
	fmt.Printf("# The logs are in %s.\nexport TEST_FLINK_CLUSTER=%s TEST_FLINK_GATEWAY=%s\n", folder, cluster.URL, cluster.GatewayURL)
	<-ctx.Done()
	return nil
}
