// Package stdio reads tuples from standard input and writes them to standard output.
package stdio

import (
	"context"
	"errors"
	"io"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
)

// Spout is the spout type `stdin`.
var Spout = plugins.SpoutType{
	Declaration: plugins.Declaration{
		Name:           "stdin",
		Doc:            "Reads records from standard input until it ends. A crash loses those that were not yet committed.",
		ExclusiveInput: "standard input",
		Options:        slices.Concat(format.InputOptions, format.EnvelopeOptions),
	},
	Configure: func(def config.Value) plugins.Spout {
		input := format.NewInput(def, "", nil)
		if input == nil {
			return nil
		}
		return &spout{Input: input, batchSize: int(def.Get("batch_size").Int())}
	},
}

type spout struct {
	*format.Input
	batchSize int // the engine cannot divide a message, so none may be larger
}

func (s *spout) OpenRich(_ context.Context, env plugins.SpoutEnv, inbox plugins.Inbox) (plugins.RichSource, error) {
	if env.Stdin == nil {
		return nil, errors.New("this run has no standard input")
	}
	text := s.Transcode(&endsOnce{source: env.Stdin})
	return &source{
		reader: s.NewReader(text, format.Cursor{}, format.Origin{Name: "stdin", Needed: env.Needed, Log: env.Log}),
		limit:  plugins.Limit{Rows: s.batchSize},
		inbox:  inbox,
	}, nil
}

type source struct {
	reader *format.Reader
	limit  plugins.Limit // with no bound on bytes, a piece is all that one read gave
	inbox  plugins.Inbox
}

// Run reads on another goroutine, since a read cannot be interrupted. After a
// cancellation that one ends when its read does, and queues nothing.
func (s *source) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pieces, ended := make(chan *format.Piece), make(chan error, 1)
	go func() { ended <- s.read(ctx, pieces) }()
	for {
		select {
		case piece := <-pieces:
			if err := s.inbox.Put(ctx, plugins.Message{Pieces: []plugins.Piece{piece}}); err != nil {
				piece.Release()
				return err
			}
		case err := <-ended:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *source) read(ctx context.Context, pieces chan<- *format.Piece) error {
	defer s.reader.Close()
	for {
		piece, err := s.reader.Next(s.limit, true)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		select {
		case pieces <- piece:
		case <-ctx.Done():
			piece.Release()
			return ctx.Err()
		}
	}
}

// endsOnce does not read past an end, where a terminal would wait for more.
type endsOnce struct {
	source io.Reader
	ended  bool
}

func (r *endsOnce) Read(p []byte) (int, error) {
	if r.ended {
		return 0, io.EOF
	}
	n, err := r.source.Read(p)
	r.ended = errors.Is(err, io.EOF)
	return n, err
}
