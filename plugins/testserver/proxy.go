//go:build integration

package testserver

import (
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"testing"
)

// Proxy forwards a loopback port to another. It stands for a name or a load balancer
// that a failover points elsewhere, while open connections stay where they are.
type Proxy struct {
	Port int

	target  atomic.Int64
	silent  atomic.Bool
	dropped chan struct{}
	onReply atomic.Pointer[func(size int) int]
}

// StartProxy forwards a new port to target.
func StartProxy(t testing.TB, target int) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	p := &Proxy{Port: listener.Addr().(*net.TCPAddr).Port, dropped: make(chan struct{}, 1)}
	p.Point(target)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.forward(client)
		}
	}()
	return p
}

// Point sends new connections to another port.
func (p *Proxy) Point(target int) { p.target.Store(int64(target)) }

// Silence drops whatever clients send from now on, and closes nothing.
func (p *Proxy) Silence() { p.silent.Store(true) }

// Dropped gives a value once a client has sent something since Silence.
func (p *Proxy) Dropped() <-chan struct{} { return p.dropped }

// OnReply has pass called with the size of each read from a server, on its connection's goroutine.
// If it returns less, the client gets only so many bytes, and then the end of the connection.
func (p *Proxy) OnReply(pass func(size int) int) { p.onReply.Store(&pass) }

func (p *Proxy) forward(client net.Conn) {
	server, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", p.target.Load()))
	if err != nil {
		_ = client.Close()
		return
	}
	pipe := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from) // ends when either side hangs up
		_, _ = client.Close(), server.Close()
	}
	go pipe(untilCut{p, client}, server)
	pipe(unlessSilent{p, server}, client)
}

type untilCut struct {
	proxy  *Proxy
	client io.Writer
}

func (w untilCut) Write(data []byte) (int, error) {
	if pass := w.proxy.onReply.Load(); pass != nil {
		data = data[:(*pass)(len(data))] // a short write ends io.Copy
	}
	return w.client.Write(data)
}

type unlessSilent struct {
	proxy  *Proxy
	server io.Writer
}

func (w unlessSilent) Write(data []byte) (int, error) {
	if w.proxy.silent.Load() {
		select {
		case w.proxy.dropped <- struct{}{}:
		default:
		}
		return len(data), nil
	}
	return w.server.Write(data)
}
