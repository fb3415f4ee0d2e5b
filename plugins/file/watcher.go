package file

import (
	"log/slog"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/fsnotify/fsnotify"
)

// watcher collects what the system tells of changes. Events only make the spout
// look sooner; none is needed for it to be right. A nil watcher tells nothing.
type watcher struct {
	notify *fsnotify.Watcher
	log    *slog.Logger
	done   chan struct{}
	blind  bool // something could not be watched

	mu       sync.Mutex
	written  map[string]struct{}
	reshaped bool // a name came or went
}

func newWatcher(wake func(), log *slog.Logger) *watcher {
	w := &watcher{log: log, done: make(chan struct{})}
	var err error
	if w.notify, err = fsnotify.NewWatcher(); err != nil {
		w.giveUp(err)
		return nil
	}
	go w.collect(wake)
	return w
}

func (w *watcher) collect(wake func()) {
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

func (w *watcher) note(event fsnotify.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if event.Op&(fsnotify.Create|fsnotify.Remove|fsnotify.Rename) != 0 {
		w.reshaped = true
		return
	}
	if w.written == nil {
		w.written = map[string]struct{}{}
	}
	w.written[filepath.Clean(event.Name)] = struct{}{}
}

// take returns what has happened since the last call.
func (w *watcher) take() (written map[string]struct{}, reshaped bool) {
	if w == nil {
		return nil, false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	written, reshaped = w.written, w.reshaped
	w.written, w.reshaped = nil, false
	return written, reshaped
}

// hasEvents reports whether take would return anything.
func (w *watcher) hasEvents() bool {
	if w == nil {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.written) > 0 || w.reshaped
}

// add watches a folder or a linked file. Each scan does so again, since a path
// may have come to mean another one.
func (w *watcher) add(path string) {
	if w.isBlind() {
		return
	}
	if err := w.notify.Add(path); err != nil && !isAbsent(err) {
		w.giveUp(err)
	}
}

func (w *watcher) giveUp(cause error) {
	w.blind = true
	w.log.Warn("cannot watch files for changes; polling instead, so new lines are seen later", "cause", cause)
	// Elsewhere each watched file takes a descriptor, and reading needs them more.
	if w.notify != nil && runtime.GOOS != "linux" {
		_ = w.notify.Close()
	}
}

func (w *watcher) isBlind() bool { return w == nil || w.blind }

func (w *watcher) close() error {
	if w == nil {
		return nil
	}
	err := w.notify.Close()
	<-w.done
	return err
}
