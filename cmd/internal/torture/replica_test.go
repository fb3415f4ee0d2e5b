//go:build torture && integration

package torture

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"tridentctl/plugins/objectstore/objectstoretest"
	"tridentctl/plugins/testserver"
)

var takeovers = flag.Int("takeovers", 100, "the least number of lost disks and paused runs, for each kind of replica")

// failover is a job whose runs lose their machines.
type failover struct {
	*job
	t       *testing.T
	random  *rand.Rand
	replica string
	flags   []string
	// isUnfenced is set for a mutant, which is to be judged by its results alone.
	isUnfenced bool

	active       *machine
	lost, paused int

	mu           sync.Mutex
	pings        int
	acknowledged []string // as rows of the state
}

// machine is a run and its state folder.
type machine struct {
	*testserver.Process
	stateDir, url string
}

// newFailover leaves out the sinks that need servers, unless flags set their variables.
func newFailover(t *testing.T, binary string, number uint64, replica string, flags ...string) *failover {
	f := &failover{t: t, random: rand.New(rand.NewPCG(*seed, number)), replica: replica, flags: flags}
	f.job = newJob(t, binary, f.random)
	topology, err := os.ReadFile(f.path("replica.yaml"))
	if must(t, err); len(flags) > 0 {
		topology = []byte(strings.ReplaceAll(string(topology), "# ", ""))
	}
	must(t, os.WriteFile(f.path("topology.yaml"), topology, 0o644))
	return f
}

func (f *failover) withReplica(args ...string) *exec.Cmd {
	command := f.command(slices.Concat(args, []string{"--replica", f.replica}, f.flags)...)
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return !strings.HasPrefix(variable, "AWS_") })
	return command
}

// start starts a run in one of two state folders, which may be left from an earlier run.
func (f *failover) start(flags ...string) *machine {
	m := &machine{stateDir: "a"}
	if f.active != nil && f.active.stateDir == m.stateDir {
		m.stateDir = "b"
	}
	args := []string{"run", "topology.yaml", "--state-dir", m.stateDir, "--lease", "600ms", "--listen", "127.0.0.1:0"}
	m.Process = testserver.Start(f.t, f.withReplica(append(args, flags...)...))
	return m
}

var listening = regexp.MustCompile(`listening on (http://[0-9.:]+)`)

func (m *machine) awaitServing() {
	m.Await("the server", func() bool { return listening.MatchString(m.Output()) })
	m.url = listening.FindStringSubmatch(m.Output())[1]
}

// ping sends a row that must be in the state at the end if it is acknowledged.
func (f *failover) ping(m *machine) {
	f.mu.Lock()
	f.pings++
	id := fmt.Sprint("ping-", f.pings)
	f.mu.Unlock()
	answer, err := http.Post(m.url+"/ingest/pings", "application/json", strings.NewReader(`{"id": "`+id+`"}`))
	if err != nil {
		return
	}
	if _ = answer.Body.Close(); answer.StatusCode == http.StatusNoContent {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.acknowledged = append(f.acknowledged, id+",1")
	}
}

func (f *failover) hasEnded() bool {
	return f.ledgerSize() > int64(len(strings.Join(f.ledger, "\n")))
}

func (f *failover) awaitOutput(m *machine) {
	before := f.ledgerSize()
	m.Await("output", func() bool { return f.ledgerSize() > before || f.hasEnded() })
}

func (f *failover) wait(longest time.Duration) {
	time.Sleep(time.Duration(f.random.Int64N(int64(longest))))
}

// loseDisk kills the run, deletes its state folder, and starts one elsewhere.
func (f *failover) loseDisk() {
	var pinging sync.WaitGroup
	pinging.Go(func() { f.ping(f.active) })
	f.wait(100 * time.Millisecond)
	f.active.Kill()
	pinging.Wait()
	must(f.t, os.RemoveAll(f.path(f.active.stateDir)))
	f.active = f.start()
	f.active.awaitServing()
	f.lost++
}

// pause stops the run past its lease, lets a standby take over, and wakes the first with
// a request waiting for it.
func (f *failover) pause() {
	first, standby := f.active, f.start("--standby")
	standby.AwaitOutput("standing by")
	f.wait(100 * time.Millisecond)
	first.Signal(syscall.SIGSTOP)
	var pinging sync.WaitGroup
	pinging.Go(func() { f.ping(first) })
	standby.awaitServing()
	if f.random.IntN(3) > 0 {
		f.awaitOutput(standby)
	}
	first.Signal(syscall.SIGCONT)
	pinging.Wait()
	if !f.isUnfenced && (first.Wait() == nil || !strings.Contains(first.Output(), "another run has taken over")) {
		f.t.Fatalf("the woken run did not fail for being replaced:\n%s", first.Output())
	}
	first.Kill()
	f.active = standby
	f.paused++
}

// run disturbs the job until its input has ended or it has had enough, and then finishes
// it from the replica alone.
func (f *failover) run(enough int) error {
	f.active = f.start()
	f.active.awaitServing()
	for f.awaitOutput(f.active); !f.hasEnded() && f.lost+f.paused < enough; f.awaitOutput(f.active) {
		f.ping(f.active)
		if f.paused <= f.lost {
			f.pause()
		} else {
			f.loseDisk()
		}
	}
	f.active.Kill()
	if output, err := f.withReplica("run", "topology.yaml", "--drain", "--listen", "127.0.0.1:0").CombinedOutput(); err != nil {
		return fmt.Errorf("the last run: %w\n%s", err, output)
	}
	return errors.Join(f.mismatch(f.t), differ("the folder sink", f.lakeRows(), f.ledger), f.lostPing())
}

func (f *failover) lakeRows() (rows []string) {
	parts, err := filepath.Glob(f.path("lake/*.csv"))
	must(f.t, err)
	for _, part := range parts {
		text, err := os.ReadFile(part)
		must(f.t, err)
		rows = append(rows, strings.Fields(string(text))...)
	}
	return rows
}

var errLostPing = errors.New("an acknowledged row is lost")

func (f *failover) lostPing() error {
	text, err := f.withReplica("state", "dump", "topology.yaml", "pinged", "-o", "csv", "--state-dir", "none").Output()
	must(f.t, err)
	if len(f.acknowledged) == 0 {
		return errors.New("no request was acknowledged")
	}
	for _, row := range f.acknowledged {
		if !slices.Contains(strings.Fields(string(text)), row) {
			return fmt.Errorf("%w: %s", errLostPing, row)
		}
	}
	return nil
}

func TestReplicaKeepsStatesAndSinksExact(t *testing.T) {
	binary, servers := build(t), startSinkServers(t)
	objectstoretest.Start(t, testserver.StartSeaweedFS(t))
	var number uint64
	for kind, root := range map[string]string{"folder": t.TempDir(), "s3": "s3://" + objectstoretest.Bucket} {
		t.Run(kind, func(t *testing.T) {
			lost, paused := 0, 0
			for jobs := 0; lost+paused < *takeovers; jobs++ {
				if jobs > lost+paused+maxIdleJobs {
					t.Fatal("jobs finish before they are disturbed; make them longer")
				}
				number++
				name := fmt.Sprint("job", number)
				f := newFailover(t, binary, number, root+"/"+name, servers.prepare(t, name)...)
				must(t, f.run(*takeovers-lost-paused))
				must(t, errors.Join(
					differ("the PostgreSQL sink", servers.tableRows(t), f.ledger),
					differ("the Kafka sink", servers.topicRows(t, name), f.ledger),
				))
				lost, paused = lost+f.lost, paused+f.paused
			}
			t.Logf("seed %d: %d lost disks and %d paused runs", *seed, lost, paused)
		})
	}
}

// The torture must be able to fail: here a run takes a refused write to the replica for a success.
func TestReplicaWithoutFencingIsCaught(t *testing.T) {
	const (
		fenced   = "err = errHeadChanged\n"
		unfenced = "err, version = nil, h.version\n"
	)
	binary := buildWith(t, "executor/internal/replica/lease.go", fenced, unfenced)
	f := newFailover(t, binary, 0, t.TempDir())
	f.isUnfenced = true
	if err := f.run(4); !errors.Is(err, errLostPing) {
		t.Fatalf("the mutant was not exposed by a lost row: %v", err)
	}
}
