package replica

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/executor/internal/supervise"
	"tridentctl/plugins/objectstore/objectstoretest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want an error with %q", err, want)
	}
}

var errDead = errors.New("the machine is dead")

// mortalFS stops working after some changes. It skips syncs, which only a power cut would miss.
type mortalFS struct {
	vfs.OS
	left    *atomic.Int64
	onDeath func()
}

func (m mortalFS) step(change func() error) error {
	if m.left.Add(-1) < 0 {
		m.onDeath()
		return errDead
	}
	return change()
}

func (m mortalFS) open(open func(string) (vfs.File, error), path string) (file vfs.File, err error) {
	err = m.step(func() error {
		file, err = open(path)
		return err
	})
	if err != nil {
		return nil, err
	}
	return mortalFile{file, m}, nil
}

func (m mortalFS) Create(path string) (vfs.File, error)    { return m.open(m.OS.Create, path) }
func (m mortalFS) Open(path string) (vfs.File, error)      { return m.open(m.OS.Open, path) }
func (m mortalFS) OpenWrite(path string) (vfs.File, error) { return m.open(m.OS.OpenWrite, path) }
func (m mortalFS) SyncDir(string) error                    { return m.step(func() error { return nil }) }
func (m mortalFS) Remove(path string) error                { return m.step(func() error { return m.OS.Remove(path) }) }

func (m mortalFS) MkdirAll(dir string) error {
	return m.step(func() error { return os.MkdirAll(dir, 0o755) })
}

func (m mortalFS) Rename(from, to string) error {
	return m.step(func() error { return m.OS.Rename(from, to) })
}

type mortalFile struct {
	vfs.File
	fs mortalFS
}

func (f mortalFile) Sync() error { return f.fs.SyncDir("") }

func (f mortalFile) WriteAt(data []byte, offset int64) (n int, err error) {
	err = f.fs.step(func() error {
		n, err = f.File.WriteAt(data, offset)
		return err
	})
	return n, err
}

// site is a replica, and a folder for the state folders of its machines.
type site struct {
	t       *testing.T
	url     string
	dir     string
	lease   time.Duration
	service *objectstoretest.Server // or nil
}

func folderSite(t *testing.T) *site {
	dir := t.TempDir()
	return &site{t: t, url: filepath.Join(dir, "replica"), dir: dir, lease: 40 * time.Millisecond}
}

func bucketSite(t *testing.T) *site {
	s := folderSite(t)
	s.service, s.url = objectstoretest.Start(t, objectstoretest.Mock(t)), "s3://"+objectstoretest.Bucket+"/job"
	return s
}

func onBothKinds(t *testing.T, test func(*testing.T, *site)) {
	t.Run("folder", func(t *testing.T) { test(t, folderSite(t)) })
	t.Run("bucket", func(t *testing.T) { test(t, bucketSite(t)) })
}

// run is a store whose records are names. Each is also a part of a table, so that compaction makes sorted files.
type run struct {
	Config
	life   atomic.Int64
	writer atomic.Pointer[Writer]
	store  *store.Store
	names  []string
}

func (s *site) newRun(machine string) *run {
	r := &run{Config: Config{URL: s.url, StateDir: filepath.Join(s.dir, machine), Lease: s.lease}}
	r.life.Store(1 << 60)
	r.FS = mortalFS{left: &r.life, onDeath: func() {
		if w := r.writer.Load(); w != nil {
			w.StopRetrying()
		}
	}}
	backoff := supervise.Backoff{First: time.Millisecond, Longest: 5 * time.Millisecond}
	r.Supervisor = supervise.New(s.t.Context(), slog.New(slog.DiscardHandler), backoff, func(string, error) {})
	s.t.Cleanup(r.kill)
	return r
}

func (s *site) start(machine string) *run {
	s.t.Helper()
	r := s.newRun(machine)
	must(s.t, r.open(s.t.Context()))
	return r
}

func collectNames(names *[]string) func(store.Record) error {
	return func(record store.Record) error {
		for _, section := range record {
			if section.Kind == 'N' {
				*names = append(*names, section.Name)
			}
		}
		return nil
	}
}

func (r *run) open(ctx context.Context) (err error) {
	options := store.Options{Replay: collectNames(&r.names)}
	if r.URL == "" {
		_, err = Detach(r.FS, r.StateDir)
	} else {
		var w *Writer
		w, err = Join(ctx, r.Config)
		r.writer.Store(w)
		options.Replica = w
	}
	if err == nil {
		r.store, err = store.Open(r.FS, r.StateDir, options)
	}
	return err
}

func (r *run) commit(names ...string) error {
	for _, name := range names {
		r.names = append(r.names, name)
		if err := r.store.Append(store.Record{{Kind: 'N', Name: name}, {Kind: store.PartKind, Name: "table", Data: []byte(name)}}).Wait(); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) compact() {
	var record store.Record
	for _, name := range r.names {
		record = append(record, store.Section{Kind: 'N', Name: name})
	}
	r.store.Compact(store.Checkpoint{Records: []store.Record{record}})
}

func (r *run) close() (err error) {
	if r.store != nil {
		err = r.store.Close()
	}
	if w := r.writer.Load(); w != nil {
		w.Close()
	}
	return err
}

// kill ends a run with its lease still held.
func (r *run) kill() {
	r.life.Store(0)
	if w := r.writer.Load(); w != nil {
		w.lose(errDead)
	}
	_ = r.close()
}

// pause keeps a run from renewing its lease or committing, until resume is called.
func (r *run) pause() (resume func()) {
	w := r.writer.Load()
	w.swapMu.Lock()
	return w.swapMu.Unlock
}

func (r *run) expect(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(r.names, want) {
		t.Fatalf("the store has %v, want %v", r.names, want)
	}
}

// replicated returns what a restore would give.
func (s *site) replicated() (names []string, err error) {
	dir, filesystem := s.t.TempDir(), s.newRun("reader").FS
	if err := Fetch(s.t.Context(), filesystem, s.url, dir); err != nil {
		return nil, err
	}
	_, err = store.Verify(filesystem, dir, collectNames(&names))
	return names, err
}

// pieces returns the names of those that exist, and of those that the head lists.
func (s *site) pieces() (existing []string, listed map[string]bool) {
	from, h, err := connectAndRead(s.t.Context(), vfs.OS{}, s.url)
	must(s.t, err)
	for name, err := range from.listPieces(s.t.Context()) {
		must(s.t, err)
		existing = append(existing, name)
	}
	return existing, namesIn(h.Files)
}

func numbered(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint(i))
	}
	return names
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatal("gave up waiting for " + what)
		}
	}
}
