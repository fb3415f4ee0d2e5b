package plugins

import "context"

// CheckingSpout is a spout that can tell beforehand if it would refuse to go on after an edit of its options.
type CheckingSpout interface {
	Spout
	// CheckEdit returns the error that a run would end with. It changes nothing, and may be called
	// beside a run or on a machine that does not have the input.
	CheckEdit(ctx context.Context, env SpoutEnv, positions map[string]Position) error
}

// CheckingSink is a sink that can tell from its last receipt if it would refuse to go on after an edit.
type CheckingSink interface {
	StreamSink
	// CheckEdit returns the error that Open would give. It is called after Bind, perhaps beside a run or on
	// another machine, and changes nothing. If output is pending, the destination may hold more than the receipt says.
	CheckEdit(receipt []byte, isPending bool) error
}
