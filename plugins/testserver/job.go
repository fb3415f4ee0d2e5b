//go:build integration

package testserver

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

var binaryFolder string

// Main runs a package's tests, and removes the binary that they built.
func Main(m *testing.M) {
	var err error
	if binaryFolder, err = os.MkdirTemp("", "tridentctl-build-"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(binaryFolder) }()
	m.Run()
}

var build = sync.OnceValues(func() (string, error) {
	binary := filepath.Join(binaryFolder, "tridentctl")
	if output, err := exec.Command("go", "build", "-o", binary, "tridentctl").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building tridentctl: %w\n%s", err, output)
	}
	return binary, nil
})

// Job is a folder with a topology.yaml, in which the real tridentctl runs.
type Job struct {
	Dir    string
	t      testing.TB
	binary string
}

// NewJob writes a topology to a new folder. The first call builds tridentctl.
func NewJob(t testing.TB, topology string) *Job {
	t.Helper()
	if binaryFolder == "" {
		t.Fatal("TestMain must call testserver.Main")
	}
	binary, err := build()
	Must(t, err)
	j := &Job{Dir: t.TempDir(), t: t, binary: binary}
	j.Write("topology.yaml", topology)
	return j
}

// Write creates or replaces a file in the job's folder.
func (j *Job) Write(name, text string) {
	j.t.Helper()
	Must(j.t, os.WriteFile(filepath.Join(j.Dir, name), []byte(text), 0o644))
}

// Start starts tridentctl, as in Start("run", "topology.yaml").
func (j *Job) Start(args ...string) *Process {
	j.t.Helper()
	command := exec.Command(j.binary, args...)
	command.Dir = j.Dir
	return Start(j.t, command)
}

// Run runs tridentctl, which must succeed, and returns all that it printed.
func (j *Job) Run(args ...string) string {
	j.t.Helper()
	p := j.Start(args...)
	if err := p.Wait(); err != nil {
		j.t.Fatalf("tridentctl %q: %v\n%s", args, err, p.Output())
	}
	return p.Output()
}

// Fail runs tridentctl, which must fail and print want, and returns all that it printed.
func (j *Job) Fail(want string, args ...string) string {
	j.t.Helper()
	p := j.Start(args...)
	if err := p.Wait(); err == nil || !strings.Contains(p.Output(), want) {
		j.t.Fatalf("tridentctl %q gave %v, want a failure with %q:\n%s", args, err, want, p.Output())
	}
	return p.Output()
}

// Torture says how to disturb a job.
type Torture struct {
	Kills int
	// Progress returns a number that changes as output arrives. It is not called
	// during an outage.
	Progress func() int64
	// Outage takes the server down and brings it back, Outages times in all, each
	// under a run that is making progress and must go on afterwards.
	Outage  func(run *Process)
	Outages int
}

// Torture starts tridentctl again and again and kills it at a random moment: a
// quarter of the times while it recovers, else soon after new output. The input must
// outlast all that. It returns what the runs printed. The caller then runs the job
// to its end and compares.
func (j *Job) Torture(plan Torture, args ...string) string {
	j.t.Helper()
	const longestRun = 60 * time.Millisecond // after new output; several commits
	random := rand.New(rand.NewPCG(1, uint64(plan.Kills)))
	var printed strings.Builder
	var recovery time.Duration // how long a run last took to give output
	for kill, outages := 0, 0; kill < plan.Kills; kill++ {
		before, start := plan.Progress(), time.Now()
		run := j.Start(args...)
		advanced := func() bool { return plan.Progress() != before }
		outage := kill*(plan.Outages+1) >= (outages+1)*plan.Kills
		lifetime := recovery
		if outage || recovery == 0 || random.IntN(4) > 0 {
			run.Await("output", advanced)
			recovery, lifetime = time.Since(start), longestRun
		}
		if outage {
			outages++
			plan.Outage(run)
			before = plan.Progress()
			run.Await("output after the outage", advanced)
		}
		time.Sleep(time.Duration(random.Float64() * float64(lifetime)))
		if run.Exited() {
			j.t.Fatalf("run %d ended (%v) before it was killed:\n%s", kill+1, run.Wait(), run.Output())
		}
		run.Kill()
		printed.WriteString(run.Output())
	}
	return printed.String()
}
