package replica

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/plugins/objectstore/objectstoretest"
)

// Three machines take turns. Each dies at a random step of its start, a commit, a compaction
// or its end, and sometimes loses its disk.
func TestEveryAcknowledgedCommitOutlivesItsMachine(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			s, random := folderSite(t), rand.New(rand.NewPCG(seed, 0))
			var known []string // every later run must start with these
			for turn := range 40 {
				r := s.newRun(fmt.Sprint(random.IntN(3)))
				r.Standby = true
				r.life.Store(random.Int64N(250))
				ctx, cancel := context.WithCancel(t.Context())
				err := r.open(ctx)
				if cancel(); err == nil {
					if !slices.Equal(r.names[:min(len(known), len(r.names))], known) {
						t.Fatalf("turn %d starts with %v, but %v were acknowledged", turn, r.names, known)
					}
					for i := 0; i < 8 && err == nil; i++ {
						if known = slices.Clone(r.names); random.IntN(4) == 0 {
							r.compact()
						}
						err = r.commit(fmt.Sprint(turn, ".", i))
					}
				}
				if err != nil && r.life.Load() >= 0 {
					t.Fatalf("turn %d: %v", turn, err)
				}
				if _ = r.close(); random.IntN(4) == 0 {
					must(t, os.RemoveAll(r.StateDir))
				}
			}
			last := s.start("0")
			must(t, last.close())
			names, err := s.replicated()
			must(t, err)
			last.expect(t, names...)
			if len(known) < 20 || !slices.Equal(names[:len(known)], known) {
				t.Errorf("the end is %v, but %v were acknowledged", names, known)
			}
			if existing, listed := s.pieces(); len(existing) != len(listed) {
				t.Errorf("%d pieces exist, and %d are needed", len(existing), len(listed))
			}
		})
	}
}

func TestAPausedRunCommitsNothingOnceReplaced(t *testing.T) {
	onBothKinds(t, func(t *testing.T, s *site) {
		first := s.start("a")
		must(t, first.commit("one"))
		resume, late := first.pause(), make(chan error)
		go func() { late <- first.commit("late") }()
		second := s.newRun("b")
		second.Standby = true
		must(t, second.open(t.Context()))
		must(t, second.commit("two"))
		resume()
		if err := <-late; !errors.Is(err, ErrReplaced) {
			t.Fatalf("the paused commit gave %v", err)
		}
		expectError(t, first.store.Confirm(), "another run has taken over")
		expectError(t, first.close(), "another run has taken over")
		must(t, second.close())
		s.start("a").expect(t, "one", "two")
	})
}

func TestAnIdleRunLearnsThatItIsReplaced(t *testing.T) {
	s := folderSite(t)
	first := s.start("a")
	resume := first.pause()
	s.start("b")
	resume()
	await(t, "the failure", func() bool { return errors.Is(first.Supervisor.Err(), ErrReplaced) })
}

func TestASecondRunIsRefusedAndAStandbyWaits(t *testing.T) {
	onBothKinds(t, func(t *testing.T, s *site) {
		s.lease = time.Hour
		first := s.start("a")
		var working sync.WaitGroup
		var enough atomic.Bool
		working.Go(func() {
			for i := 0; !enough.Load() && first.commit(fmt.Sprint(i)) == nil; i++ {
				if i%5 == 0 {
					first.compact()
				}
				time.Sleep(2 * time.Millisecond)
			}
		})
		expectError(t, s.newRun("b").open(t.Context()), "holds its lease; stop that run, or add --standby")

		standby, opened := s.newRun("c"), make(chan error)
		standby.Standby, standby.Lease = true, 20*time.Millisecond // The holder's counts too.
		go func() { opened <- standby.open(t.Context()) }()
		await(t, "the standby's copy", func() bool {
			image, err := store.Survey(vfs.OS{}, standby.StateDir)
			return err == nil && image.End().Segment > 3
		})
		enough.Store(true)
		working.Wait()
		must(t, first.close())
		must(t, <-opened)
		standby.expect(t, first.names...)
	})
}

func TestARestartInTheSameFolderWaitsForNoLease(t *testing.T) {
	s := folderSite(t)
	s.lease = time.Hour
	first := s.start("a")
	must(t, first.commit("one"))
	first.kill()
	s.start("a").expect(t, "one")
}

func TestFoldersAndReplicasThatDoNotBelongTogether(t *testing.T) {
	commit := func(s *site, machine, url, name string) {
		r := s.newRun(machine)
		r.URL = url
		must(s.t, errors.Join(r.open(s.t.Context()), r.commit(name), r.close()))
	}
	for name, c := range map[string]struct {
		prepare func(*site)
		refusal string
		want    []string
	}{
		"a folder gets its first replica": {prepare: func(s *site) { commit(s, "a", "", "one") }, want: []string{"one"}},
		"a folder goes on alone and comes back": {want: []string{"one", "two"}, prepare: func(s *site) {
			commit(s, "a", s.url, "one")
			commit(s, "a", "", "two")
		}},
		"both go on": {refusal: "each has commits that the other lacks", prepare: func(s *site) {
			commit(s, "a", s.url, "one")
			commit(s, "b", s.url, "two")
			commit(s, "a", "", "three")
		}},
		"another store": {refusal: "not written with this replica", prepare: func(s *site) {
			commit(s, "a", "", "one")
			commit(s, "b", s.url, "two")
		}},
		"an earlier replica": {refusal: "not written with this replica", prepare: func(s *site) {
			commit(s, "a", s.url, "one")
			commit(s, "a", s.url+"2", "two")
		}},
		"an old copy of the replica": {refusal: "the replica is older than the folder", prepare: func(s *site) {
			commit(s, "a", s.url+"2", "one")
			must(s.t, os.CopyFS(s.url, os.DirFS(s.url+"2")))
			commit(s, "b", s.url+"2", "two")
			commit(s, "a", s.url+"2", "three")
		}},
		"an old copy of the folder": {want: []string{"one", "two"}, prepare: func(s *site) {
			r := s.start("b")
			must(s.t, r.commit("one"))
			must(s.t, os.CopyFS(filepath.Join(s.dir, "a"), os.DirFS(r.StateDir)))
			must(s.t, errors.Join(r.commit("two"), r.close()))
		}},
		"a folder that lacks a file": {want: []string{"one"}, prepare: func(s *site) {
			commit(s, "a", s.url, "one")
			must(s.t, os.Remove(filepath.Join(s.dir, "a", "store.manifest")))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := folderSite(t)
			c.prepare(s)
			r := s.newRun("a")
			err := r.open(t.Context())
			if c.refusal != "" {
				expectError(t, err, c.refusal)
				return
			}
			must(t, errors.Join(err, r.close()))
			s.start("new").expect(t, c.want...)
		})
	}
}

func TestOnlyWhatIsNewIsUploaded(t *testing.T) {
	s := bucketSite(t)
	var heads, pieceBytes atomic.Int64
	s.service.SetFault(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/head") {
			heads.Add(1)
		} else if r.Method == http.MethodPut {
			pieceBytes.Add(r.ContentLength)
		}
		return false
	})
	large := strings.Repeat("x", smallPieceBytes)
	r := s.start("a")
	must(t, errors.Join(r.commit(large), r.close()))
	r = s.start("a")
	must(t, r.commit(numbered(3*manySmallPieces)...))
	if extra := pieceBytes.Load() - 2*smallPieceBytes; extra > smallPieceBytes/10 {
		t.Errorf("%d bytes were uploaded for a few small commits", extra)
	}
	await(t, "the deletion of small pieces", func() bool {
		existing, _ := s.pieces()
		return len(existing) <= manySmallPieces+2
	})
	uploaded, renewals := pieceBytes.Load(), heads.Load()
	await(t, "renewals", func() bool { return heads.Load() > renewals+3 })
	if pieceBytes.Load() != uploaded {
		t.Error("an idle run uploaded a piece")
	}
}

func TestCommitsWaitOutAnOutageAndShareUploads(t *testing.T) {
	s := bucketSite(t)
	r := s.start("a")
	s.service.SetFault(func(w http.ResponseWriter, _ *http.Request) bool {
		objectstoretest.Throttle(w)
		return true
	})
	var done atomic.Int64
	var waiting sync.WaitGroup
	for _, name := range numbered(20) {
		commit := r.store.Append(store.Record{{Kind: 'N', Name: name}})
		must(t, r.store.AppendUnsynced(nil).Wait())
		waiting.Go(func() {
			if commit.Wait() == nil {
				done.Add(1)
			}
		})
	}
	await(t, "the outage to show", func() bool {
		since := r.writer.Load().WaitingSince()
		return !since.IsZero() && time.Since(since) > s.lease
	})
	if done.Load() > 0 {
		t.Fatal("a commit ended that the replica does not have")
	}
	s.service.SetFault(nil)
	waiting.Wait()
	names, err := s.replicated()
	must(t, err)
	if _, listed := s.pieces(); done.Load() != 20 || !slices.Equal(names, numbered(20)) || len(listed) > 4 {
		t.Errorf("%d commits ended, and the replica has %v in %d pieces", done.Load(), names, len(listed))
	}
}

func TestAWriteWhoseAnswerIsLostIsNotATakeover(t *testing.T) {
	s, service := bucketSite(t), objectstoretest.Mock(t)
	var writes atomic.Int64
	s.service = objectstoretest.Start(t, service)
	s.lease = time.Hour
	s.service.SetFault(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodPut || writes.Add(1)%3 != 1 {
			return false
		}
		service.ServeHTTP(httptest.NewRecorder(), r)
		objectstoretest.Throttle(w)
		return true
	})
	r := s.start("a")
	must(t, errors.Join(r.commit(numbered(5)...), r.close()))
	s.start("b").expect(t, numbered(5)...)
}

func TestDamageIsNamed(t *testing.T) {
	for want, c := range map[string]struct {
		files  string
		damage func(path string) error
	}{
		"pieces/0000000001-000000000001 fails its checksum": {"pieces/*", flipByte},
		"a piece is missing":          {"pieces/*", os.Remove},
		"its head fails its checksum": {"head/[A-Z2-7]*", flipByte},
	} {
		s := folderSite(t)
		r := s.start("a")
		must(t, errors.Join(r.commit("one"), r.close()))
		paths, err := filepath.Glob(filepath.Join(s.url, c.files))
		must(t, errors.Join(err, c.damage(paths[0])))
		_, err = s.replicated()
		expectError(t, err, want)
		expectError(t, s.newRun("b").open(t.Context()), want)
	}
}

func flipByte(path string) error {
	data, err := os.ReadFile(path)
	data[len(data)/2] ^= 1
	return errors.Join(err, os.WriteFile(path, data, 0o644))
}

func FuzzHead(f *testing.F) {
	f.Add([]byte(`{"format":1,"manifest":"VFJJREVOVE0=","files":{"a":[{"e":1,"n":1,"l":16}]}}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		h, err := decodeHead(append(bytes.Clone(line), checksumLine(line)...))
		if err != nil {
			return
		}
		if image, err := h.image(); err == nil && !bytes.Equal(image.Manifest, h.Manifest) {
			t.Errorf("the manifest %x became %x", h.Manifest, image.Manifest)
		}
	})
}
