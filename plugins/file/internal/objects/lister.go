package objects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"tridentctl/plugins/file/internal/glob"
	"tridentctl/plugins/objectstore"
)

// Objects are listed every pollInterval under `follow`, or less often if that would take
// more than one part in pollShare of the time.
const (
	pollInterval = 2 * time.Second
	pollShare    = 10
)

// lister keeps the latest listing of a spout's objects.
type lister struct {
	*spout
	client *objectstore.Client

	listing sync.Mutex // held while listing, so that an older listing never replaces a newer
	mu      sync.Mutex
	objects []objectstore.Object // in reading order; replaced, never changed
	listed  bool
	err     error
}

// latest returns the objects that were there a moment ago. It lists them if there is no good listing.
func (l *lister) latest(ctx context.Context) ([]objectstore.Object, error) {
	if objects, sound := l.known(); sound {
		return objects, nil
	}
	l.refresh(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.objects, l.err
}

func (l *lister) known() (objects []objectstore.Object, sound bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.objects, l.listed && l.err == nil
}

// invalidate makes the next call of latest list the objects again.
func (l *lister) invalidate() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.listed = false
}

// refresh lists the objects, and reports whether that found anything different.
func (l *lister) refresh(ctx context.Context) (changed bool) {
	l.listing.Lock()
	defer l.listing.Unlock()
	objects, err := l.list(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err = err; err != nil {
		return true
	}
	changed = !slices.Equal(objects, l.objects)
	l.objects, l.listed = objects, true
	return changed
}

func (l *lister) poll(ctx context.Context, wake func()) {
	for pause := pollInterval; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		began := time.Now()
		if l.refresh(ctx) {
			wake()
		}
		pause = max(pollInterval, pollShare*time.Since(began))
	}
}

func (l *lister) list(ctx context.Context) ([]objectstore.Object, error) {
	var all []objectstore.Object
	for _, pattern := range l.patterns {
		matches, err := l.match(ctx, pattern)
		if err != nil {
			return nil, err
		}
		if len(matches) == 0 && !l.follow {
			return nil, fmt.Errorf("no object matches %s; to wait for one, set `follow: true`", pattern)
		}
		all = append(all, slices.DeleteFunc(matches, func(o objectstore.Object) bool { return l.settle > 0 && time.Since(o.Modified) < l.settle })...)
	}
	slices.SortFunc(all, func(a, b objectstore.Object) int {
		return cmp.Or(cmp.Compare(a.Bucket, b.Bucket), cmp.Compare(a.Key, b.Key))
	})
	all = slices.CompactFunc(all, func(a, b objectstore.Object) bool { return a.URL == b.URL })
	if l.EmitsChanges() {
		sortByAge(all, objectstore.Object.String)
	}
	return all, nil
}

// sortByAge orders objects of changes, in which the last event of a key wins.
func sortByAge[T any](objects []T, urlOf func(T) string) {
	listed, ages := map[string]bool{}, map[string]glob.Age{}
	for _, o := range objects {
		listed[urlOf(o)] = true
	}
	for url := range listed {
		ages[url] = glob.AgeOf(url, func(name string) bool { return listed[name] })
	}
	slices.SortStableFunc(objects, func(a, b T) int { return ages[urlOf(a)].Compare(ages[urlOf(b)]) })
}

func (l *lister) match(ctx context.Context, pattern objectstore.URL) (matches []objectstore.Object, err error) {
	wildcard := strings.IndexAny(pattern.Key, `*?[{\`)
	if wildcard < 0 { // asking for one object needs no permission to list
		o, err := l.client.Stat(ctx, pattern)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		return []objectstore.Object{o}, err
	}
	for o, err := range l.client.List(ctx, objectstore.URL{Bucket: pattern.Bucket, Key: pattern.Key[:wildcard]}) {
		if err != nil {
			return nil, err
		}
		if isMatch(pattern, o.URL) {
			matches = append(matches, o)
		}
	}
	return matches, nil
}

// isMatch leaves out the empty objects by which some tools mark folders.
func isMatch(pattern, u objectstore.URL) bool {
	return u == pattern || u.Bucket == pattern.Bucket && !strings.HasSuffix(u.Key, "/") && doublestar.MatchUnvalidated(pattern.Key, u.Key)
}
