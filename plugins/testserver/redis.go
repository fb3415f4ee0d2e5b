//go:build integration

package testserver

import (
	"fmt"
	"os/exec"
	"strconv"
	"testing"
)

// Redis is a Redis server that loses nothing it has acknowledged when it is killed.
type Redis struct {
	Port int

	t       testing.TB
	folder  string
	process *Process
}

// StartRedis starts the redis-server that is on PATH.
func StartRedis(t testing.TB) *Redis {
	t.Helper()
	r := &Redis{Port: FreePort(t), t: t, folder: t.TempDir()}
	r.Start()
	return r
}

// URL returns the server's address, with the password.
func (r *Redis) URL() string { return fmt.Sprintf("redis://:%s@127.0.0.1:%d", Password, r.Port) }

// Start starts the server again after Crash, and waits until it is ready.
func (r *Redis) Start() {
	r.t.Helper()
	r.process = Start(r.t, exec.Command("redis-server", "--port", strconv.Itoa(r.Port), "--bind", "127.0.0.1",
		"--dir", r.folder, "--requirepass", Password, "--save", "", "--appendonly", "yes", "--appendfsync", "no",
		"--auto-aof-rewrite-percentage", "0"))
	r.process.AwaitOutput("Ready to accept connections")
}

// Crash kills the server.
func (r *Redis) Crash() { r.process.Kill() }
