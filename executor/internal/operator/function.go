package operator

import (
	"context"
	"io"
	"log/slog"

	"tridentctl/topology"
)

func openFunction(context.Context, *node, *topology.Function, *slog.Logger) (io.Closer, error) {
	return nil, nil
}

func newFunction(_ *Run, n *node, _ *topology.Function) operator { return pass{n} }
