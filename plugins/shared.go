package plugins

import (
	"context"
	"io"
	"log/slog"
)

// SharedSpout is a batch spout that reads one source together with others, as the tables
// of a database share its log. The spouts of a batch group that have the same Source are
// opened and asked together, so that every batch ends at the same point for all of them.
type SharedSpout interface {
	Spout
	// Source identifies what is read, among spouts of all types. It is never shown or stored.
	Source() string
	// OpenShared is called on the first of the spouts. It connects to nothing: that waits
	// for the first Emit. The context lasts for as long as pieces may be decoded.
	OpenShared(context.Context, SharedEnv) (SharedSource, error)
}

// SharedEnv is what a run gives the spouts that share a source.
type SharedEnv struct {
	// Members are the spouts to be read, and Others the rest of the topology's shared spouts.
	Members, Others []NamedSpout
	// StoreID is random, and changes with `state reset`.
	StoreID string
	// Ephemeral is set if the run keeps nothing, so that no later run will resume it.
	Ephemeral bool
	// Drain, Confirm, Wake and Log are as in SpoutEnv.
	Drain   bool
	Confirm func() error
	Wake    func()
	Log     *slog.Logger
}

// NamedSpout is a spout with its first name in the topology, which a rename with `was` leaves as it is.
type NamedSpout struct {
	Name  string
	Spout SharedSpout
}

// SharedSource is a BatchSource for several spouts at once.
type SharedSource interface {
	// Emit returns batch txid. It takes a position, and gives an emission, for each member.
	// After a failure the positions move back to those of the last commit.
	Emit(ctx context.Context, txid uint64, from []Position, limit Limit) ([]Emission, error)
	// Ack reports that batch txid is durable. A crash may lose the call.
	Ack(txid uint64)
	io.Closer
}

// ResettableSpout is a batch spout that keeps something in another system for a store.
type ResettableSpout interface {
	Spout
	// Reset removes it, once `state reset` has erased the store. An error says how to do so by hand.
	Reset(context.Context, ResetEnv) error
}

// ResetEnv describes a store that has been erased.
type ResetEnv struct {
	StoreID  string
	Position Position // the spout's last, or nil
	Log      *slog.Logger
}
