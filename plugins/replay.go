package plugins

import "context"

// ReplayableSpout can give all its committed input again, which `state rebuild` needs.
type ReplayableSpout interface {
	Spout
	// OpenReplay returns a source of the input from its start up to the committed positions, read
	// under the spout's present options. It must change nothing in the system that it reads.
	//
	// The source's positions are its own, and start at nil. It lists a partition as Ready until that
	// has reached its committed position, and then as Finished, or as CaughtUp if it has or may get
	// more. The last Emission of a partition has the position that the next run is to go on from, which
	// is usually the committed one. If the source is Backlogged, the rebuild can show how far it has come.
	OpenReplay(context.Context, ReplayEnv) (OpaqueSource, error)
}

// ReplayEnv is what a rebuild gives a spout.
type ReplayEnv struct {
	SpoutEnv
	// Committed has the position of each partition. A batch or trident spout has one, whose id is empty.
	Committed map[string]Position
	// Gone takes a sentence that names committed input which cannot be given again. The source goes on
	// without that input, and the engine decides whether the rebuild does. It is best called from OpenReplay,
	// so that a refusal comes at once.
	Gone func(what string)
}
