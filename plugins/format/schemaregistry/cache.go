package schemaregistry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"tridentctl/plugins"
)

const (
	// A registry's follower may learn of an id a moment after a message has it, so an
	// unknown id is asked for twice, this far apart.
	secondLookAfter = 500 * time.Millisecond
	// unknownFor is how long an unknown id is remembered. After a second look in vain there is
	// none for as long, so that a topic full of stray bytes is not read at one message each.
	unknownFor = 10 * time.Second
	// mostUnknown bounds how many are remembered.
	mostUnknown = 1 << 12
)

// Cache has what a format has made of each schema that its messages named. It may be used from many goroutines.
type Cache[P any] struct {
	Client  *Client
	Type    Type
	Compile func(Schema) (P, error)

	known sync.Map // P by id

	mu           sync.Mutex // held while the registry is asked
	refused      map[uint32]error
	refusedAt    time.Time
	lookedInVain time.Time
}

// Get returns what was made of a schema. A cause is the fault of the message that gave the
// id. An error is not, and must end the decoding.
func (c *Cache[P]) Get(ctx context.Context, id uint32) (compiled P, cause, err error) {
	if found, isKnown := c.known.Load(id); isKnown {
		return found.(P), nil, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if found, isKnown := c.known.Load(id); isKnown {
		return found.(P), nil, nil
	}
	if time.Since(c.refusedAt) > unknownFor || len(c.refused) >= mostUnknown {
		c.refused, c.refusedAt = map[uint32]error{}, time.Now()
	}
	if c.refused[id] != nil {
		return compiled, c.refused[id], nil
	}
	switch schema, err := c.fetch(ctx, id); {
	case errors.Is(err, errUnknownID):
		c.refused[id] = fmt.Errorf("the message names schema %d, which %s does not have", id, c.Client)
	case err != nil:
		return compiled, nil, err
	case schema.Type != c.Type:
		c.refused[id] = fmt.Errorf("the message names schema %d, which is for `format: %s`", id, formats[schema.Type.String()])
	default:
		if compiled, err = c.Compile(schema); err != nil {
			return compiled, nil, fmt.Errorf("schema %d of %s: %w", id, c.Client, err)
		}
		c.known.Store(id, compiled)
	}
	return compiled, c.refused[id], nil
}

var formats = map[string]string{"AVRO": "avro", "PROTOBUF": "protobuf", "JSON": "jsonl"}

func (c *Cache[P]) fetch(ctx context.Context, id uint32) (Schema, error) {
	schema, err := c.Client.fetch(ctx, id)
	if !errors.Is(err, errUnknownID) || time.Since(c.lookedInVain) < unknownFor {
		return schema, err
	}
	time.Sleep(secondLookAfter)
	if schema, err = c.Client.fetch(ctx, id); errors.Is(err, errUnknownID) {
		c.lookedInVain = time.Now()
	}
	return schema, err
}

// RunOf returns the context and the log, which may be nil, of the run that messages are read in.
func RunOf(messages plugins.Messages) (context.Context, *slog.Logger) {
	if run, ok := messages.(plugins.RunMessages); ok {
		return run.Context(), run.Log()
	}
	return context.Background(), nil
}
