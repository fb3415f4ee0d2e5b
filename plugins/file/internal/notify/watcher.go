// Package notify collects the operating system's change events for files and folders.
package notify

import (
	"log/slog"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/fsnotify/fsnotify"

	"tridentctl/plugins/file/internal/disk"
)

// Watcher collects what the system tells of changes. Events only make the spout
// look sooner; none is needed for it to be right. A nil watcher tells nothing.
type Watcher struct {
	notify  *fsnotify.Watcher
	log     *slog.Logger
	done    chan struct{}
	polling bool // something could not be watched

	mu           sync.Mutex
	written      map[string]struct{}
	namesChanged bool // a name came or went
}

// New returns a watcher that calls wake after each event, or nil if the system has none to give.
func New(wake func(), log *slog.Logger) *Watcher {
	w := &Watcher{log: log, done: make(chan struct{})}
	var err error
	if w.notify, err = fsnotify.NewWatcher(); err != nil {
		w.fallBackToPolling(err)
		return nil
	}
	go w.collect(wake)
	return w
}

func (w *Watcher) collect(wake func()) {
	defer close(w.done)
	for {
		select {
		case event, open := <-w.notify.Events:
			if !open {
				return
			}
			w.note(event)
		case _, open := <-w.notify.Errors:
			if !open {
				return
			}
			// Events were lost, so anything may have happened.
			w.note(fsnotify.Event{Op: fsnotify.Create})
		}
		wake()
	}
}

func (w *Watcher) note(event fsnotify.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if event.Op&(fsnotify.Create|fsnotify.Remove|fsnotify.Rename) != 0 {
		w.namesChanged = true
		return
	}
	if w.written == nil {
		w.written = map[string]struct{}{}
	}
	w.written[filepath.Clean(event.Name)] = struct{}{}
}

// Take returns what has happened since the last call.
func (w *Watcher) Take() (written map[string]struct{}, namesChanged bool) {
	if w == nil {
		return nil, false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	written, namesChanged = w.written, w.namesChanged
	w.written, w.namesChanged = nil, false
	return written, namesChanged
}

// HasEvents reports whether take would return anything.
func (w *Watcher) HasEvents() bool {
	if w == nil {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.written) > 0 || w.namesChanged
}

// Add watches a folder or a linked file. Each scan does so again, since a path
// may have come to mean another one.
func (w *Watcher) Add(path string) {
	if w.IsPolling() {
		return
	}
	if err := w.notify.Add(path); err != nil && !disk.IsAbsent(err) {
		w.fallBackToPolling(err)
	}
}

func (w *Watcher) fallBackToPolling(cause error) {
	w.polling = true
	w.log.Warn("cannot watch files for changes; polling instead, so new lines are seen later", "cause", cause)
	// Elsewhere each watched file takes a descriptor, and reading needs them more.
	if w.notify != nil && runtime.GOOS != "linux" {
		_ = w.notify.Close()
	}
}

// IsPolling reports whether some changes bring no event, and have to be polled for.
func (w *Watcher) IsPolling() bool { return w == nil || w.polling }

// Close stops the events.
func (w *Watcher) Close() error {
	if w == nil {
		return nil
	}
	err := w.notify.Close()
	<-w.done
	return err
}
