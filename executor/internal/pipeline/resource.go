package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"slices"
)

// Resource is what all the batches of a node share outside the process, such as child
// processes or a pool of connections. Several batches and queries may use it at once.
type Resource interface {
	// Open takes a context that lasts until Close. Connecting should wait for first use,
	// where a temporary failure is retried and a `query` that needs no connection makes none.
	Open(ctx context.Context, log *slog.Logger) error
	// StartAt gives the txid of the next batch, at first and before a retry.
	StartAt(txid uint64)
	Close() error
}

// Open opens the resources of the nodes. The context lasts until Close.
func (p *Program) Open(ctx context.Context, log *slog.Logger) error {
	for _, n := range p.nodes {
		if n.definition.Resource == nil {
			continue
		}
		if err := n.definition.Resource.Open(ctx, log); err != nil {
			return errors.Join(n.Locate(err), p.Close())
		}
		n.opened = true
	}
	return nil
}

// StartAt tells an open program the txid of its next batch, at first and before a
// retry. Functions that may remember tuples then see batches in order.
func (p *Program) StartAt(txid uint64) {
	for _, n := range p.nodes {
		if n.opened {
			n.definition.Resource.StartAt(txid)
		}
	}
}

// Close releases what Open readied, once no batch is under way.
func (p *Program) Close() error {
	var err error
	for _, n := range p.nodes {
		if n.opened {
			err = errors.Join(err, n.definition.Resource.Close())
			n.opened = false
		}
	}
	return err
}

// MayFailLate reports whether the program depends on something outside after it has
// changed a state, so that a retry must first undo the change.
func (p *Program) MayFailLate() bool {
	return slices.ContainsFunc(p.nodes, func(n *Node) bool { return n.inApply && n.definition.Resource != nil })
}
