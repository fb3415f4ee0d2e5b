// Package server is the HTTP face of a run: Storm's DRPC routes, rows by key, ingest, metrics and the status page.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"tridentctl/cmd/internal/monitor"
	"tridentctl/executor"
	"tridentctl/plugins/tuple"
)

const (
	maxBodyBytes  = 16 << 20
	headerTimeout = 10 * time.Second
	bodyTimeout   = time.Minute
	queryTimeout  = time.Minute
	// answerTimeout is generous, because an ingest waits for its commit.
	answerTimeout = 10 * time.Minute
	idleTimeout   = 2 * time.Minute
	shutdownGrace = 5 * time.Second
)

// Engine is the part of a run that is served.
type Engine interface {
	Call(ctx context.Context, function, args string) (executor.Reply, error)
	Get(ctx context.Context, state string, key []string) (tuple.Schema, *tuple.Chunk, error)
	Ingest(spout string) (http.Handler, bool)
}

// Server is a bound address and the routes behind it.
type Server struct {
	http     *http.Server
	listener net.Listener
}

// Listen binds the address. Connections wait until Serve is called.
func Listen(address Address, engine Engine, watcher *monitor.Monitor, log *slog.Logger) (*Server, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(address.host, address.port))
	if err != nil {
		return nil, err
	}
	return &Server{listener: listener, http: &http.Server{
		Handler:           &routes{address: address, engine: engine, monitor: watcher, log: log},
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       bodyTimeout,
		WriteTimeout:      answerTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}}, nil
}

// URL returns the address that was bound, with the port that the system chose for 0.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() }

// Serve answers requests until Shutdown.
func (s *Server) Serve() error {
	if err := s.http.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Shutdown takes no more requests, and gives those under way a few seconds to be answered.
func (s *Server) Shutdown() error {
	ctx, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		return s.http.Close()
	}
	return nil
}
