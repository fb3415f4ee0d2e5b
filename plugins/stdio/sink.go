package stdio

import (
	"context"
	"io"
	"sync"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
)

// Sink is the sink type `stdout`.
var Sink = plugins.SinkType{
	Declaration: plugins.Declaration{
		Name:    "stdout",
		Doc:     "Prints tuples once their batch has committed. After a crash the last batch may be printed again.",
		Options: format.OutputOptions,
	},
	Configure: func(def config.Value) plugins.Sink { return sink{format.NewOutput(def, "")} },
}

type sink struct{ *format.Output }

func (s sink) Open(_ context.Context, env plugins.SinkEnv) (plugins.SinkWriter, error) {
	return &writer{out: env.Stdout, header: s.Header()}, nil
}

// printing keeps the deliveries of several sinks from being mixed.
var printing sync.Mutex

type writer struct {
	out    io.Writer
	header []byte // nil once it has been printed
}

func (w *writer) Deliver(_ context.Context, delivery plugins.Delivery) ([]byte, error) {
	printing.Lock()
	defer printing.Unlock()
	for _, part := range append([][]byte{w.header}, delivery.Payload...) {
		if len(part) == 0 {
			continue
		}
		if _, err := w.out.Write(part); err != nil {
			return nil, err
		}
		w.header = nil
	}
	return nil, nil
}

func (*writer) Close() error { return nil }
