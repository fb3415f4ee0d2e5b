package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"tridentctl/executor/internal/store/sstable"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/executor/internal/store/vfs/simfs"
)

const dir = "state"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// history is the tests' state: a letter for each record, naming the run that wrote it.
type history string

// large is the letter whose records take several writes.
const large = 'L'

// next is the record that adds a letter. It depends on all before it, so a record that is
// lost, repeated or left over from another run breaks the replay.
func (h history) next(letter byte) Record {
	padding := []byte{}
	if letter == large {
		padding = bytes.Repeat([]byte{letter}, 64<<10)
	}
	return Record{
		{Kind: 'r', Name: "letter", Data: []byte{letter}},
		{Kind: 0, Name: "", Data: padding},
		{Kind: 'p', Name: "past", Data: bytes.Repeat([]byte(h[max(0, len(h)-8):]), 1+len(h)%3)},
		{Kind: 'n', Name: fmt.Sprint(len(h)), Data: []byte{}},
		{Kind: PartKind, Name: lettersTable, Data: []byte{byte(len(h) % 2), letter}},
	}
}

const lettersTable = "letters"

// letters merges a table that holds the history too: a part is a shard, and a letter to append to it.
type letters struct{ NoExpiry }

func (letters) Shards() int                      { return 2 }
func (letters) ShardOf(part []byte) (int, error) { return int(part[0]), nil }

func (letters) Fold(_ int, _ []*sstable.Run, parts [][]byte, out *sstable.Writer) error {
	var text []byte
	for _, part := range parts {
		text = append(text, part[1:]...)
	}
	return out.AddRange(0, 0, len(text), text)
}

func (letters) Merge(_ int, runs []*sstable.Run, _ bool, out *sstable.Writer) error {
	text, err := textOf(runs)
	if err != nil {
		return err
	}
	return out.AddRange(0, 0, len(text), text)
}

func textOf(runs []*sstable.Run) (text []byte, err error) {
	for _, run := range runs {
		err = errors.Join(err, run.Each(func(b sstable.Block) error {
			text = append(text, b.Data...)
			return nil
		}))
	}
	return text, err
}

func (h *history) options() Options {
	return Options{Replay: h.replay, Merger: func(string) Merger { return letters{} }, FoldBytes: 1 << 10}
}

func lettersIn(table *TableSnapshot) (got history, err error) {
	var shards [2][]byte
	for shard := range shards {
		runs, foldErr := table.AllRuns(shard)
		text, readErr := textOf(runs)
		shards[shard], err = text, errors.Join(err, foldErr, readErr)
	}
	for i := 0; i/2 < len(shards[i%2]); i++ {
		got += history(shards[i%2][i/2])
	}
	if err == nil && len(got) != len(shards[0])+len(shards[1]) {
		err = fmt.Errorf("the shards %q are not of one moment", shards)
	}
	return got, err
}

// isInTable checks that the table of a snapshot agrees with the records, and closes the snapshot.
func (h history) isInTable(s *Snapshot) error {
	defer s.Close()
	got, err := lettersIn(s.Table(lettersTable))
	if err == nil && got != h {
		return fmt.Errorf("the table has %q and the records %q", got, h)
	}
	return err
}

func (h history) snapshot() []Record {
	return []Record{{{Kind: 's', Data: []byte(h[:len(h)/2])}}, {{Kind: 's', Data: []byte(h[len(h)/2:])}}}
}

func (h *history) replay(r Record) error {
	if r[0].Kind != 's' && !reflect.DeepEqual(r, h.next(r[0].Data[0])) {
		return fmt.Errorf("%v cannot follow %q", r, *h)
	}
	*h += history(r[0].Data)
	return nil
}

// promise bounds what a recovery may give.
type promise struct {
	appended history
	written  int // records that survive a kill
	durable  int // records that survive a power cut
}

func (p promise) afterCut() promise { return promise{p.appended, p.durable, p.durable} }

func (p promise) check(got history) error {
	if !strings.HasPrefix(string(p.appended), string(got)) || len(got) < p.written {
		return fmt.Errorf("got %q, want at least %d of %q", got, p.written, p.appended)
	}
	return nil
}

// client uses a store, and keeps what the store has promised it.
type client struct {
	store  *Store
	disk   Disk
	letter byte
	// interleaving is set while each step of a compaction should be preceded by a commit.
	interleaving atomic.Bool

	mu       sync.Mutex
	promised promise
}

func (c *client) promise() promise {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.promised
}

func (c *client) acknowledge(records int, durable bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.promised.written = max(c.promised.written, records)
	if durable {
		c.promised.durable = max(c.promised.durable, records)
	}
}

func (c *client) open(fs vfs.FS) error {
	var got history
	s, err := Open(fs, dir, got.options())
	if err != nil {
		return err
	}
	c.disk = s.Disk(lettersTable, letters{})
	snapshot, err := s.Snapshot()
	if err = errors.Join(err, got.isInTable(snapshot)); err != nil {
		return errors.Join(err, s.Close())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.promised.check(got); err != nil {
		return errors.Join(err, s.Close())
	}
	c.store, c.promised = s, promise{got, len(got), len(got)}
	return nil
}

// commit queues n records at once, and waits for them.
func (c *client) commit(n int, durable bool) error {
	add := c.store.AppendUnsynced
	if durable {
		add = c.store.Append
	}
	c.mu.Lock()
	before := len(c.promised.appended)
	var commits []*Commit
	for range n {
		commits = append(commits, add(c.promised.appended.next(c.letter)))
		c.promised.appended += history(c.letter)
	}
	c.mu.Unlock()
	for i, commit := range commits {
		if err := commit.Wait(); err != nil {
			return err
		}
		c.acknowledge(before+i+1, durable)
	}
	return nil
}

func (c *client) startCompaction() {
	c.store.Compact(Checkpoint{Records: c.promise().appended.snapshot()})
}

func (c *client) compact() error {
	c.interleaving.Store(true)
	defer c.interleaving.Store(false)
	c.startCompaction()
	return c.store.AwaitMerges()
}

// hooked is disk as the client's process sees it.
func (c *client) hooked(disk *simfs.FS, hook simfs.Hook) *simfs.FS {
	return disk.With(func(op simfs.Op) error {
		if c.interleaving.Load() && (strings.Contains(op.Path, ".snapshot") || op.Kind == simfs.Create && strings.HasSuffix(op.Path, ".sorted") || op.Kind == simfs.Remove) {
			_ = c.commit(1, op.Kind != simfs.Rename) // a failure ends the compaction too
		}
		return hook(op)
	})
}

func (c *client) reload() error {
	got, err := c.readTable()
	if err != nil {
		return err
	}
	c.acknowledge(len(got), true)
	return c.promise().check(got)
}

func (c *client) readTable() (history, error) {
	table, err := c.disk.Snapshot()
	if err != nil {
		return "", err
	}
	defer table.Close()
	return lettersIn(table)
}

func (c *client) close() error {
	err := c.store.Close()
	if err == nil {
		c.acknowledge(len(c.promise().appended), true)
	}
	return err
}

// run opens the store, follows a script and closes it. The steps are: a digit, that many
// commits at once; u, an unsynced one; c, a compaction with commits between its steps;
// b, one left in the background; r, a reload.
func (c *client) run(fs vfs.FS, script string) error {
	if err := c.open(fs); err != nil {
		return err
	}
	return errors.Join(c.follow(script), c.close())
}

func (c *client) follow(script string) (err error) {
	for i := 0; i < len(script) && err == nil; i++ {
		switch script[i] {
		case 'u':
			err = c.commit(1, false)
		case 'c':
			err = c.compact()
		case 'b':
			c.startCompaction()
		case 'r':
			err = c.reload()
		default:
			err = c.commit(int(script[i]-'0'), true)
		}
	}
	return err
}

// live is a store's life over three runs.
func (c *client) live(fs vfs.FS) error {
	for i, script := range []string{"13u1uuc1ur2cu", "1uc2b1u", "u"} {
		c.letter = 'a' + byte(i)
		if err := c.run(fs, script); err != nil {
			return err
		}
	}
	return nil
}

// started returns a client that has followed script, and whose store is still open.
func started(t *testing.T, fs vfs.FS, script string) *client {
	t.Helper()
	c := &client{letter: 'a'}
	must(t, c.open(fs))
	t.Cleanup(func() { _ = c.store.Close() })
	must(t, c.follow(script))
	return c
}

func readHistory(fs vfs.FS, dir string) (history, error) {
	var got history
	s, err := Read(fs, dir, got.options())
	if err != nil {
		return got, err
	}
	return got, got.isInTable(s)
}

// recovers checks that a reader and the next run both find what was promised, that the run
// leaves no litter, and that what it found and what it adds survive a further power cut.
func recovers(disk *simfs.FS, p promise) error {
	seen, err := readHistory(disk.Kill(), dir)
	if err != nil && !errors.Is(err, ErrNoStore) {
		return fmt.Errorf("read: %w", err)
	}
	c := &client{letter: 'z', promised: p}
	if err := c.open(disk); err != nil {
		return fmt.Errorf("open: %w", err)
	}
	defer c.store.Close() //nolint:errcheck // the disk is thrown away
	if got := c.promise().appended; got != seen {
		return fmt.Errorf("a reader got %q and the run %q", seen, got)
	}
	if names, err := disk.List(dir); err != nil || len(names) != len(c.store.manifest.entries())+2 {
		return errors.Join(err, fmt.Errorf("litter in %v", names))
	}
	for _, script := range []string{"", "1"} {
		if err := c.follow(script); err != nil {
			return err
		}
		got, err := readHistory(disk.Crash(simfs.LoseAll), dir)
		if err = errors.Join(err, c.promise().check(got)); err != nil {
			return fmt.Errorf("after a second cut: %w", err)
		}
	}
	return nil
}

func readFile(t testing.TB, fs vfs.FS, name string) []byte {
	t.Helper()
	file, size, err := folder{fs, dir}.openSized(name)
	must(t, err)
	data, err := io.ReadAll(io.NewSectionReader(file, 0, size))
	must(t, errors.Join(err, file.Close()))
	return data
}

// withFile returns a copy of disk in which a file has the given content.
func withFile(t testing.TB, disk *simfs.FS, name string, content []byte) *simfs.FS {
	t.Helper()
	disk = disk.Kill()
	must(t, disk.MkdirAll(dir))
	must(t, folder{disk, dir}.writeFile(name, bytes.NewReader(content)))
	return disk
}

func pathOf(name string) string { return filepath.Join(dir, name) }
