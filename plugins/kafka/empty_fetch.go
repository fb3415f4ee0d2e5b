package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A broker may answer a fetch below the log's end with no records and no error. It does when
// a read from tiered storage is throttled (KIP-956) or slow (KIP-1018), and when compaction has
// removed every record up to the end. The answers look alike, so the topic's settings decide.

const (
	// maxPoll is the longest that a fetch waits.
	maxPoll = 8 * time.Second
	// emptyFetchWarningEvery keeps a long throttled read from filling the log.
	emptyFetchWarningEvery = time.Minute
)

var errEmptyFetches = errors.New("the broker answers without the records that it has, as when reads from tiered storage are throttled or slow")

// pollAfter returns how long a fetch may wait after some empty ones. It grows because
// brokers without KIP-1018 give up a read from tiered storage when that time is over.
func pollAfter(emptyFetches int) time.Duration { return min(longPoll<<min(emptyFetches, 8), maxPoll) }

// checkCompacted returns nil if only compaction can explain a topic's empty fetches.
func checkCompacted(ctx context.Context, client *kgo.Client, topic string) error {
	config, err := readTopicConfig(ctx, client, topic)
	switch {
	case err != nil:
		return err
	case !config.isKnown:
		return fmt.Errorf("%w (if compaction removed them, allow the account DescribeConfigs on the topic)", errEmptyFetches)
	case !config.isCompacted || config.isTiered:
		return errEmptyFetches
	default:
		return nil
	}
}

// explainEmptyFetches takes repeated empty fetches for a partition's end if compaction
// explains them. Otherwise it warns, and the fetches go on.
func (f *fetcher) explainEmptyFetches(r request) {
	isUnexplained := func(p *partition) bool { return p.emptyFetches >= emptyFetchLimit && !p.isCompactedToEnd }
	var stalled request
	f.mu.Lock()
	for i, p := range r.partitions {
		if isUnexplained(p) {
			stalled.add(p, r.wants[i])
		}
	}
	f.mu.Unlock()
	causes := map[string]error{}
	for _, w := range stalled.wants {
		if _, isChecked := causes[w.topic]; !isChecked {
			causes[w.topic] = checkCompacted(f.background, f.client, w.topic)
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range stalled.partitions {
		switch cause := causes[p.topic]; {
		case !isUnexplained(p): // the engine went back meanwhile
		case cause == nil:
			p.isCompactedToEnd = true
			f.log.Info(fmt.Sprintf("%s: compaction has left no records from offset %d to %d", p.address, p.fetched.offset, p.stable-1))
			f.limitDrain(p)
			f.env.Wake()
		case !errors.Is(cause, errEmptyFetches):
			f.suspend(p, cause)
		case time.Since(p.warnedAt) >= emptyFetchWarningEvery:
			p.warnedAt = time.Now()
			f.log.Warn(fmt.Sprintf("%s: %v; still waiting for offsets %d to %d", p.address, cause, p.fetched.offset, p.stable-1))
		}
	}
}
