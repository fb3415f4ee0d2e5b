package topology

import (
	"fmt"
	"time"

	"tridentctl/plugins/config"
	"tridentctl/topology/internal/logical"
)

var opDedupe = &operation{
	name: "dedupe", usage: "dedupe: {key: [FIELD, ...], ttl: 1h}",
	doc: "Drops tuples whose key has been seen, across batches and restarts.",
	shape: config.Object(
		config.Field{Name: "key", Shape: namesShape, Required: true, Doc: "The fields that make two tuples the same, as in key: [id]."},
		config.Field{Name: "ttl", Shape: config.Duration, Doc: "Forgets a key this much clock time after it was last seen. Without it, keys are kept for ever."},
	),
	keepsKey: true,
	instead:  "keep one row for each key with group_by and top: {n: 1, sort_by: [FIELD]}",
	lower:    lowerDedupe,
}

// Dedupe passes on the tuples whose key has not been seen.
type Dedupe struct {
	Key []int
	TTL time.Duration // or 0 for ever
}

func lowerDedupe(c *cursor, u use) {
	key, _ := c.Fields(u.args.Get("key"))
	c.detail(u.args.Get("key").Texts()...)
	c.add(logical.Local, &Dedupe{Key: key, TTL: readTTL(u.args.Get("ttl"))}, c.groupedEdge(ByFields, key))
	c.store(logical.Dedupe{Key: c.Schema.Pick(key)})
}

func (s *Dedupe) reads(_ int, output, input []bool) {
	markKept(input, output)
	markFields(input, s.Key)
}

func (s *Dedupe) definition() string { return fmt.Sprint("dedupe ", s.Key, s.TTL) }
