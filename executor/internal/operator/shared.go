package operator

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"

	"tridentctl/topology"
)

// Open readies what a node's batches share, such as child processes or a pool of
// connections. Several batches and queries may use those at once. The context
// lasts until Close. Connecting should wait for first use, where a temporary
// failure is retried and a `query` that needs no connection makes none.
func (p *Program) Open(ctx context.Context, log *slog.Logger) error {
	for _, n := range p.nodes {
		shared, err := openShared(ctx, n, log)
		if err != nil {
			return errors.Join(n.locate(err), p.Close())
		}
		n.shared = shared
	}
	return nil
}

func openShared(ctx context.Context, n *node, log *slog.Logger) (io.Closer, error) {
	switch step := n.Step.(type) {
	case *topology.Function:
		return openFunction(ctx, n, step, log)
	case *topology.Lookup:
		return openLookup(ctx, n, step, log)
	}
	return nil, nil
}

// Close releases what Open readied, once no batch is under way.
func (p *Program) Close() error {
	var err error
	for _, n := range p.nodes {
		if n.shared != nil {
			err = errors.Join(err, n.shared.Close())
			n.shared = nil
		}
	}
	return err
}

// MayFailLate reports whether, once open, the program depends on something outside
// after it has changed a state, so that a retry must first undo the change.
func (p *Program) MayFailLate() bool {
	return slices.ContainsFunc(p.nodes, func(n *node) bool { return n.inApply && n.shared != nil })
}
