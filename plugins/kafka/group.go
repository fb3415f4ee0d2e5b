package kafka

import (
	"context"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"tridentctl/plugins"
)

const (
	publishEvery = time.Second
	// republishEvery keeps the offsets of an idle topic from expiring, as they do after a week.
	republishEvery = time.Hour
	publishTimeout = 5 * time.Second
)

// groupOffsets is the offsets that the store has committed, on their way to a consumer
// group. They are only for lag monitors, and are never read back.
type groupOffsets struct {
	mu        sync.Mutex
	committed map[string]int64 // by partition id

	publishing  sync.Mutex // guards the rest
	published   map[string]int64
	publishedAt time.Time
	isFailing   bool
}

// Committed implements plugins.CommitListener.
func (s *source) Committed(partition string, to plugins.Position) {
	if s.group == "" {
		return
	}
	s.offsets.mu.Lock()
	defer s.offsets.mu.Unlock()
	if at, err := decodePosition(to); err == nil {
		s.offsets.committed[partition] = at.offset
	} else {
		delete(s.offsets.committed, partition)
	}
}

func (s *source) publishOffsets() {
	for pause(s.background, publishEvery, nil) {
		s.publish(s.background)
	}
}

// publish warns once of a failure, which never stops the run.
func (s *source) publish(running context.Context) {
	g := &s.offsets
	g.publishing.Lock()
	defer g.publishing.Unlock()
	g.mu.Lock()
	committed := maps.Clone(g.committed)
	g.mu.Unlock()
	if maps.Equal(committed, g.published) && time.Since(g.publishedAt) < republishEvery {
		return
	}
	var offsets kadm.Offsets
	for id, offset := range committed {
		topic, number, _ := strings.Cut(id, "/")
		if partition, err := strconv.ParseInt(number, 10, 32); err == nil && s.reads(topic) {
			offsets.AddOffset(topic, int32(partition), offset, noEpoch)
		}
	}
	if len(offsets) == 0 {
		return
	}
	if s.env.Confirm != nil && s.env.Confirm() != nil { // a successor may have published later offsets
		return
	}
	ctx, cancel := context.WithTimeout(running, publishTimeout)
	defer cancel()
	switch err := kadm.NewClient(s.client).CommitAllOffsets(ctx, s.group, offsets); {
	case err == nil:
		g.published, g.publishedAt, g.isFailing = committed, time.Now(), false
	case running.Err() != nil || g.isFailing:
	default:
		if g.isFailing = true; isAny(err, kerr.UnknownMemberID, kerr.IllegalGeneration, kerr.RebalanceInProgress) {
			err = fmt.Errorf("it has consumers, so give the spout a group of its own: %w", err)
		}
		s.log.Warn(fmt.Sprintf("%s: cannot publish offsets to group %q, so its lag is out of date: %v", s.cluster, s.group, err))
	}
}
